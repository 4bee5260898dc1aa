// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/model/symbol_ops.h"

#include "dsp/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/model/symbol_ops.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/slicer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

/// (1 - u)^2 up to u = 1: a correntropy kernel that is cheap and ignores outliers entirely.
HWY_INLINE vec biweight(vec u) { return power(hn::Max(splat(1.0F) - u, splat(0.0F))); }

template <class T>
class loops final : public symbol_ops<T> {
    void decide(const constellation<T>& points, view<T> y, int count, span<T> symbols,
                span<float> distances) const override {
        const slicer<T> nearest(points);
        for (int k = 0; k < count; k += lanes) {
            const auto symbol = nearest(load(y + k));
            if (distances.size() > 0) {
                store(power(symbol - load(y + k)), distances + k);
            }
            store(symbol, symbols + k);
        }
    }

    residual_sums<T> weigh(view<T> y, view<T> symbols, view<float> excess_variance, int count,
                           kernel_widths widths, span<float> weights) const override {
        const vec zero = splat(0.0F);
        const vec per_score = splat(1 / widths.score);
        const vec per_weight = splat(1 / widths.weight);
        const vec clip = splat(widths.clip);
        vec score = zero;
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
            if (excess_variance.size() > 0) {
                q = q * clip / mul_add(keep(live, load(excess_variance + k)), splat(4.0F), clip);
            }
            store(q, weights + k);
            score = score + keep(live, biweight(size * per_score));
            clipped = clipped + hn::Min(size, clip);
            weight = weight + q;
            error_power = mul_add(q, size, error_power);
            symbol_power = mul_add(q, power(s), symbol_power);
            const auto product = (e * q) * conjugate(s);
            along = along + product;
            if constexpr (is_complex<T>) {
                slope = mul_add(product.im, hn::Iota(float_tag(), float(k) - float(count - 1) / 2), slope);
            }
        }
        return {sum(score),          sum(clipped), sum(weight), sum(error_power),
                sum(symbol_power), sum(along),   sum(slope)};
    }

    T errors(view<T> y, view<T> symbols, view<float> weights, T gain_error, view<T> turn,
             int count, span<T> out) const override {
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

    std::pair<float, float> modulus_errors(view<T> z, view<float> excess_variance, int count,
                                           float ceiling, span<T> out) const override {
        const span<float> reals(out.re(), 0, out.size()); // holds the weights at first
        const vec one = splat(1.0F);
        vec weight = splat(0.0F);
        vec second = weight;
        vec fourth = weight;
        for (int k = 0; k < count; k += lanes) {
            const mask live = first_lanes(count - k);
            const vec size = keep(live, power(load(z + k)));
            const vec excess = hn::Max(size * splat(1 / ceiling) - one, splat(0.0F));
            const vec distrust =
                mul_add(excess * excess, splat(8.0F), mul_add(load(excess_variance + k), splat(blind_distrust), one));
            const vec q = keep(live, one / distrust);
            store(q, reals + k);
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
            store(unit * ((splat(kurtosis) - power(unit)) * load(reals + k) * share), out + k);
        }
        return {mean_power, kurtosis};
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#define CORRENTROPY_OPS symbol_ops
#include "dsp/simd/dispatch-inl.h"
