// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/simd/array_ops.h"

#include "dsp/simd/targets.h"

#include <array>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/simd/array_ops.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/correlate-inl.h"
#include "dsp/simd/for_vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

/// Writes exactly `count` samples, of which `values_at(k)` gives a vector.
template <class T, class Values>
HWY_INLINE void write(int count, T* out, Values values_at) {
    int k = 0;
    for (; k + lanes <= count; k += lanes) {
        store(values_at(k), out + k);
    }
    if (k < count) {
        std::array<T, lanes> last;
        store(values_at(k), last.data());
        std::copy_n(last.begin(), count - k, out + k);
    }
}

template <class Values>
HWY_INLINE float sum_of_powers(int count, Values values_at) {
    vec total = splat(0.0F);
    for_vectors(count, [&](int k, mask live)
                           HWY_ATTR { total = total + keep(live, power(values_at(k))); });
    return sum(total);
}

template <class T>
class loops final : public array_ops<T> {
    int split(const T* in, int count, span<T> out) const override {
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

    void join(view<T> in, int count, float gain, T offset, T* out) const override {
        write(count, out,
              [&](int k) HWY_ATTR { return mul_add(load(in + k), splat(gain), splat(offset)); });
    }

    void join_difference(view<T> a, view<T> b, int count, T* out) const override {
        write(count, out, [&](int k) HWY_ATTR { return load(a + k) - load(b + k); });
    }

    moment_sums<T> moments(view<T> x, int count, T centre, float limit) const override {
        int near = 0;
        auto first = splat(T{});
        vec second = splat(0.0F);
        vec largest = second;
        for_vectors(count, [&](int k, mask live) HWY_ATTR {
            const auto all = load(x + k) - splat(centre);
            const mask inside = hn::And(power(all) <= splat(limit), live);
            const auto d = keep(inside, all);
            near += count_true(inside);
            first = first + d;
            second = second + power(d);
            largest = hn::Max(largest, power(d));
        });
        return {near, sum(first), sum(second), greatest(largest)};
    }

    int normalise(view<T> in, int count, T centre, float scale, float limit, span<T> out,
                  span<float> zeroed) const override {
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

    void filter(view<T> x, view<T> taps, int length, span<T> out, int count) const override {
        // Acquisition's first guesses have only one or two taps.
        int first = 0;
        while (length > 1 && taps[length - 1] == T{}) {
            --length;
        }
        while (first + 1 < length && taps[first] == T{}) {
            ++first;
        }
        correlate<false>(x + first, taps + first, length - first, out, count);
    }

    void gradient(view<T> x, view<T> errors, int count, span<T> out, int length) const override {
        correlate<true>(x, errors, count, out, length);
    }

    void fill(T value, span<T> out, int count) const override {
        for (int k = 0; k < count; k += lanes) {
            store(splat(value), out + k);
        }
    }

    void phasors([[maybe_unused]] float phase, [[maybe_unused]] float step, span<T> out,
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

    void multiply(view<T> a, view<T> b, span<T> out, int count) const override {
        for (int k = 0; k < count; k += lanes) {
            store(load_once(a + k) * load_once(b + k), out + k);
        }
    }

    void add_product(view<T> a, view<T> b, span<T> out, int count) const override {
        for (int k = 0; k < count; k += lanes) {
            store(mul_add(load_once(a + k), load_once(b + k), load(out + k)), out + k);
        }
    }

    void add_conj_product(view<T> a, view<T> b, span<T> out, int count) const override {
        for (int k = 0; k < count; k += lanes) {
            store(mul_conj_add(load_once(a + k), load_once(b + k), load(out + k)), out + k);
        }
    }

    void scale(T gain, view<T> in, span<T> out, int count) const override {
        for (int k = 0; k < count; k += lanes) {
            store(load_once(in + k) * splat(gain), out + k);
        }
    }

    void combine(T a_gain, view<T> a, T b_gain, view<T> b, span<T> out, int count) const override {
        for (int k = 0; k < count; k += lanes) {
            store(mul_add(load_once(b + k), splat(b_gain), load_once(a + k) * splat(a_gain)),
                  out + k);
        }
    }

    void add_columns(view<T> columns, view<T> weights, const std::vector<int>& slots, span<T> out,
                     int count) const override {
        for (int k = 0; k < count; k += lanes) {
            auto total = load(out + k);
            view<T> column = columns + k;
            for (const int slot : slots) {
                total = total + load_once(column) * splat(weights[slot]);
                column = column + count;
            }
            store(total, out + k);
        }
    }

    T dot(view<T> a, view<T> b, int count) const override {
        auto total = splat(T{});
        for_vectors(count, [&](int k, mask live) HWY_ATTR {
            total = mul_conj_add(keep(live, load_once(a + k)), keep(live, load_once(b + k)), total);
        });
        return sum(total);
    }

    float energy(view<T> a, int count) const override {
        return sum_of_powers(count, [&](int k) HWY_ATTR { return load(a + k); });
    }

    float energy_of_difference(view<T> a, view<T> b, int count) const override {
        return sum_of_powers(count, [&](int k) HWY_ATTR { return load(a + k) - load(b + k); });
    }

    int count_within(view<T> x, int count, float limit) const override {
        int within = 0;
        int k = 0;
        for (; k + lanes <= count; k += lanes) {
            within += count_true(power(load(x + k)) <= splat(limit));
        }
        if (k < count) {
            within +=
                count_true(hn::And(first_lanes(count - k), power(load(x + k)) <= splat(limit)));
        }
        return within;
    }

    int find_above(view<float> values, int count, float limit) const override {
        for (int k = 0; k < count; k += lanes) {
            const auto lane = hn::FindFirstTrue(float_tag(), load(values + k) > splat(limit));
            if (lane >= 0) {
                return std::min(k + int(lane), count);
            }
        }
        return count;
    }

    int count_below(view<float> values, int count, float limit) const override {
        int below = 0;
        for (int k = 0; k < count; k += lanes) {
            below += count_true(hn::And(load(values + k) < splat(limit), first_lanes(count - k)));
        }
        return below;
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#define CORRENTROPY_OPS array_ops
#include "dsp/simd/dispatch-inl.h"
