// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/simd/array_ops.h"

#include "dsp/simd/targets.h"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/simd/array_ops.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/correlate-inl.h"
#include "dsp/simd/slicer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

/// (1 - u)^2 up to u = 1: a correntropy kernel that is cheap and ignores outliers entirely.
HWY_INLINE vec biweight(vec u) { return power(hn::Max(splat(1.0F) - u, splat(0.0F))); }

/// log2 of a value of 1 or more, exact at powers of two and linear between them.
HWY_INLINE vec rough_log2(vec value) {
    const auto bits = hn::BitCast(hn::RebindToSigned<float_tag>(), value);
    return mul_add(hn::ConvertTo(float_tag(), bits), splat(0x1p-23F), splat(-127.0F));
}

HWY_INLINE float least(vec values) { return hn::GetLane(hn::MinOfLanes(float_tag(), values)); }
HWY_INLINE float greatest(vec values) { return hn::GetLane(hn::MaxOfLanes(float_tag(), values)); }
HWY_INLINE vec counting(float first) { return hn::Iota(float_tag(), first); }

template <class T>
class loops final : public array_ops<T> {
    int split(const T* in, int count, planar<T> out) const override {
        const T erased = std::numeric_limits<float>::quiet_NaN();
        int kept = 0;
        int k = 0;
        for (; k + lanes <= count; k += lanes) {
            const auto x = load(in + k);
            kept += count_true(usable(x));
            store(select(usable(x), x, splat(erased)), out + k);
        }
        for (; k < count; ++k) {
            kept += int(usable(in[k]));
            out.set(k, usable(in[k]) ? in[k] : erased);
        }
        return count - kept;
    }

    void join(planar<T> in, int count, float gain, T offset, T* out) const override {
        for (int k = 0; k < count; k += lanes) {
            store(mul_add(load(in + k), splat(gain), splat(offset)), out + k);
        }
    }

    moment_sums<T> moments(planar<T> x, int count, T centre, float limit) const override {
        int near = 0;
        auto first = splat(T{});
        vec second = splat(0.0F);
        vec largest = second;
        for (int k = 0; k < count; k += lanes) {
            const auto all = load(x + k) - splat(centre);
            const mask inside = hn::And(power(all) <= splat(limit), first_lanes(count - k));
            const auto d = keep(inside, all);
            near += count_true(inside);
            first = first + d;
            second = second + power(d);
            largest = hn::Max(largest, power(d));
        }
        return {near, sum(first), sum(second), greatest(largest)};
    }

    int normalise(planar<T> in, int count, T centre, float scale, float limit, planar<T> out,
                  float* zeroed) const override {
        int kept = 0;
        for (int k = 0; k < count; k += lanes) {
            const auto x = (load(in + k) - splat(centre)) * splat(scale);
            const mask inside = power(x) <= splat(limit);
            kept += count_true(hn::And(inside, first_lanes(count - k)));
            store(keep(inside, x), out + k);
            store(hn::IfThenZeroElse(inside, splat(1.0F)), zeroed + k);
        }
        return count - kept;
    }

    void filter(planar<T> x, planar<T> taps, int length, planar<T> out, int count) const override {
        correlate<false>(x, taps, length, out, count);
    }

    void gradient(planar<T> x, planar<T> errors, int count, planar<T> out,
                  int length) const override {
        correlate<true>(x, errors, count, out, length);
    }

    void fill(T value, planar<T> out, int count) const override {
        for (int k = 0; k < count; k += lanes) {
            store(splat(value), out + k);
        }
    }

    void phasors([[maybe_unused]] float phase, [[maybe_unused]] float step, planar<T> out,
                 int count) const override {
        if constexpr (is_complex<T>) {
            // Each bit of the lane's number brings in one squaring of the step.
            auto values = splat(std::polar(1.0F, phase));
            std::complex<double> stride = std::polar(1.0, double(step));
            const hn::RebindToSigned<float_tag> ints;
            for (int bit = 1; bit < lanes; bit *= 2) {
                const auto has_bit = hn::TestBit(hn::Iota(ints, 0), hn::Set(ints, bit));
                values = select(hn::RebindMask(float_tag(), has_bit),
                                values * splat(cfloat(stride)), values);
                stride *= stride;
            }
            for (int k = 0; k < count; k += lanes) {
                store(values, out + k);
                values = values * splat(cfloat(stride));
            }
        } else {
            fill(1, out, count);
        }
    }

    void multiply(planar<T> a, planar<T> b, planar<T> out, int count) const override {
        for (int k = 0; k < count; k += lanes) {
            store(load(a + k) * load(b + k), out + k);
        }
    }

    void combine(T a_gain, planar<T> a, T b_gain, planar<T> b, planar<T> out,
                 int count) const override {
        for (int k = 0; k < count; k += lanes) {
            store(mul_add(load(b + k), splat(b_gain), load(a + k) * splat(a_gain)), out + k);
        }
    }

    void add_columns(planar<T> columns, planar<T> weights, const std::vector<int>& slots,
                     planar<T> out, int count) const override {
        for (int k = 0; k < count; k += lanes) {
            auto total = load(out + k);
            planar<T> column = columns + k;
            for (const int slot : slots) {
                total = total + load(column) * splat(weights[slot]);
                column = column + count;
            }
            store(total, out + k);
        }
    }

    T dot(planar<T> a, planar<T> b, int count) const override {
        auto total = splat(T{});
        for (int k = 0; k < count; k += lanes) {
            const mask live = first_lanes(count - k);
            total = mul_conj_add(keep(live, load(a + k)), keep(live, load(b + k)), total);
        }
        return sum(total);
    }

    void decide(const constellation<T>& points, planar<T> y, int count, planar<T> symbols,
                float* distances) const override {
        const slicer<T> nearest(points);
        for (int k = 0; k < count; k += lanes) {
            const auto symbol = nearest(load(y + k));
            if (distances != nullptr) {
                store(power(symbol - load(y + k)), distances + k);
            }
            store(symbol, symbols + k);
        }
    }

    int find_above(const float* values, int count, float limit) const override {
        for (int k = 0; k < count; k += lanes) {
            const auto lane = hn::FindFirstTrue(float_tag(), load(values + k) > splat(limit));
            if (lane >= 0) {
                return std::min(k + int(lane), count);
            }
        }
        return count;
    }

    int count_below(const float* values, int count, float limit) const override {
        int below = 0;
        for (int k = 0; k < count; k += lanes) {
            below += count_true(hn::And(load(values + k) < splat(limit), first_lanes(count - k)));
        }
        return below;
    }

    residual_sums<T> weigh(planar<T> y, planar<T> symbols, const float* doubt, int count,
                           kernel_widths widths, float* weights) const override {
        const vec zero = splat(0.0F);
        const vec per_eye = splat(1 / widths.eye);
        const vec per_weight = splat(1 / widths.weight);
        const vec clip = splat(widths.clip);
        vec eye = zero;
        vec clipped = zero;
        vec weight = zero;
        vec error_power = zero;
        vec symbol_power = zero;
        vec slope = zero;
        auto along = splat(T{});
        for (int k = 0; k < count; k += lanes) {
            const mask live = first_lanes(count - k);
            const auto s = keep(live, load(symbols + k));
            const auto e = s - keep(live, load(y + k));
            const vec size = hn::Min(power(e), splat(1e20F));
            vec q = keep(live, biweight(size * per_weight));
            if (doubt != nullptr) {
                q = q * clip / mul_add(keep(live, load(doubt + k)), splat(4.0F), clip);
            }
            store(q, weights + k);
            eye = eye + keep(live, biweight(size * per_eye));
            clipped = clipped + hn::Min(size, clip);
            weight = weight + q;
            error_power = mul_add(q, size, error_power);
            symbol_power = mul_add(q, power(s), symbol_power);
            const auto product = (e * q) * conjugate(s);
            along = along + product;
            if constexpr (is_complex<T>) {
                slope = mul_add(product.im, counting(float(k) - float(count - 1) / 2), slope);
            }
        }
        return {sum(eye),          sum(clipped), sum(weight), sum(error_power),
                sum(symbol_power), sum(along),   sum(slope)};
    }

    T errors(planar<T> y, planar<T> symbols, const float* weights, T gain_error, planar<T> turn,
             int count, planar<T> out) const override {
        const auto gain = splat(-(gain_error + 1.0F));
        auto total = splat(T{});
        for (int k = 0; k < count; k += lanes) {
            const auto e = mul_add(load(y + k), gain, load(symbols + k)) * load(weights + k);
            const auto turned = keep(first_lanes(count - k), e * conjugate(load(turn + k)));
            store(turned, out + k);
            total = total + turned;
        }
        return sum(total);
    }

    std::pair<float, float> modulus_errors(planar<T> z, const float* doubt, int count,
                                           float ceiling, planar<T> out) const override {
        const vec one = splat(1.0F);
        vec weight = splat(0.0F);
        vec second = weight;
        vec fourth = weight;
        for (int k = 0; k < count; k += lanes) {
            const mask live = first_lanes(count - k);
            const vec size = keep(live, power(load(z + k)));
            const vec excess = hn::Max(size * splat(1 / ceiling) - one, splat(0.0F));
            const vec distrust =
                mul_add(excess * excess, splat(8.0F), mul_add(load(doubt + k), splat(16.0F), one));
            const vec q = keep(live, one / distrust);
            store(q, out.re + k);
            weight = weight + q;
            second = mul_add(q, size, second);
            fourth = mul_add(q * size, size, fourth);
        }
        const float mean_power = sum(second) / sum(weight) + 1e-20F;
        const float kurtosis = sum(fourth) / sum(weight) / (mean_power * mean_power);
        const vec scale = splat(1 / std::sqrt(mean_power));
        const vec share = splat(float(count) / sum(weight));
        for (int k = 0; k < count; k += lanes) {
            const auto unit = load(z + k) * scale;
            store(unit * ((splat(kurtosis) - power(unit)) * load(out.re + k) * share), out + k);
        }
        return {mean_power, kurtosis};
    }

    void misfit(const constellation<T>& points, planar<T> y, int count, float sharpness,
                float* costs) const override {
        const slicer<T> nearest(points);
        for (int k = 0; k < count; k += lanes) {
            const auto value = load(y + k);
            store(rough_log2(mul_add(power(value - nearest(value)), splat(sharpness), splat(1.0F))),
                  costs + k);
        }
    }

    trial_result best_symbols(const constellation<T>& points, const symbol_trial<T>& trial,
                              const planar<T>* choices, int count, float sharpness,
                              float size_weight) const override {
        switch (trial.unknowns) {
        case 1:
            return try_all<1>(points, trial, choices, count, sharpness, size_weight);
        case 2:
            return try_all<2>(points, trial, choices, count, sharpness, size_weight);
        case 3:
            return try_all<3>(points, trial, choices, count, sharpness, size_weight);
        default:
            return try_all<4>(points, trial, choices, count, sharpness, size_weight);
        }
    }

    template <int Unknowns>
    static trial_result try_all(const constellation<T>& points, const symbol_trial<T>& trial,
                                const planar<T>* choices, int count, float sharpness,
                                float size_weight) {
        const slicer<T> nearest(points);
        const vec never = splat(1e30F);
        vec best = never;
        vec second = never;
        const hn::RebindToSigned<float_tag> ints;
        constexpr int index_bits = most_choices - 1;
        for (int n = 0; n < count; n += lanes) {
            pack<T> symbols[Unknowns];
            for (int i = 0; i < Unknowns; ++i) {
                symbols[i] = load(choices[i] + n) - splat(trial.origin[i]);
            }
            vec cost = splat(1.0F); // keeps it clear of the denormals
            for (int r = 0; r < trial.rows; ++r) {
                auto value = splat(trial.base[r]);
                for (int i = 0; i < Unknowns; ++i) {
                    value = mul_add(symbols[i], splat(trial.slope[i][r]), value);
                }
                const bool output = r < trial.outputs;
                const vec size = power(output ? value - nearest(value) : value);
                cost = mul_add(rough_log2(mul_add(size, splat(sharpness), splat(1.0F))),
                               splat(output ? 1.0F : size_weight), cost);
            }
            // The choice's index rides in the cost's lowest bits, so one minimum finds both.
            const auto bits = hn::Or(
                hn::AndNot(hn::Set(ints, index_bits), hn::BitCast(ints, hn::Min(cost, never))),
                hn::Iota(ints, n));
            cost = select(first_lanes(count - n), hn::BitCast(float_tag(), bits), never);
            second = hn::Min(second, hn::Max(cost, best));
            best = hn::Min(cost, best);
        }
        const vec lowest = hn::MinOfLanes(float_tag(), best);
        const float cost = hn::GetLane(lowest);
        return {std::min(hn::GetLane(hn::BitCast(ints, lowest)) & index_bits, count - 1), cost - 1,
                least(select(best == lowest, second, best)) - cost};
    }
};

} // namespace

const array_ops<float>* real_loops() {
    static const loops<float> instance;
    return &instance;
}

const array_ops<cfloat>* complex_loops() {
    static const loops<cfloat> instance;
    return &instance;
}

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::correntropy::dsp {

HWY_EXPORT(real_loops);
HWY_EXPORT(complex_loops);

template <class T>
const array_ops<T>& array_ops<T>::current() {
    if constexpr (is_complex<T>) {
        return *HWY_DYNAMIC_DISPATCH(complex_loops)();
    } else {
        return *HWY_DYNAMIC_DISPATCH(real_loops)();
    }
}

template class array_ops<float>;
template class array_ops<cfloat>;

} // namespace gr::correntropy::dsp
#endif
