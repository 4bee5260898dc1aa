// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/model/symbol_ops.h"

#include "dsp/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/model/symbol_ops.cc"
#include <hwy/foreach_target.h>

#include "dsp/model/posterior-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

/// The terms of an output_law's exponent, in bits, for outputs with this noise.
template <class T>
struct law_terms {
    vec precision; // of the posterior
    vec shrink;    // what the prior does to y
    vec rise;      // with |y|^2
    vec height;

    HWY_INLINE law_terms(const output_law<T>& law, float total, vec noise) {
        const float reference = law.prior.power + law.noise;
        const vec per_noise = splat(1.0F) / noise;
        const vec plain = per_noise * splat(half_dimensions<T> * log2_e);
        const vec exponent = splat(law.prior.exponent * log2_e);
        precision = plain + exponent;
        shrink = law.prior.exponent > 0 ? plain / precision : splat(1.0F);
        rise = splat(half_dimensions<T> * log2_e / reference) - exponent * shrink;
        const vec narrowing = splat(reference) * per_noise;
        height = (is_complex<T> ? narrowing : hn::Sqrt(narrowing)) * splat(1 / total);
    }
};

enum class symbols_are { known, nearest, likely };

template <class T, symbols_are Kind>
residual_sums<T> compare_as(const output_law<T>& law, view<T> outputs, view<float> excess_variance,
                            int count, const judged_outputs<T>& out) {
    const slicer<T> nearest(law.points);
    const float total = Kind == symbols_are::known ? 1 : law.prior.total;
    const vec noise = splat(law.noise);
    law_terms<T> terms(law, total, noise);
    vec evidence = splat(0.0F);
    vec weight = evidence;
    vec error_power = evidence;
    vec uncertainty = evidence;
    vec symbol_power = evidence;
    vec slope = evidence;
    vec phase_power = evidence;
    vec across = evidence;
    auto along = splat(T{});
    for (int k = 0; k < count; k += lanes) {
        const mask live = first_lanes(count - k);
        const auto y = bounded(keep(live, load(outputs + k)));
        vec trust = keep(live, splat(1 - outlier_share));
        if (excess_variance.size() > 0) {
            const vec variance = noise + keep(live, load(excess_variance + k));
            terms = law_terms<T>(law, total, variance);
            trust = trust * noise / variance;
        }
        const auto shrunk = y * terms.shrink;
        const posterior<T> found =
            Kind == symbols_are::known ? certain_of<T>(keep(live, load(out.symbols + k)), y)
            : Kind == symbols_are::nearest
                ? certain_of<T>(nearest(shrunk), shrunk)
                : posterior_of(law.points, shrunk, nearest(shrunk), terms.precision);
        const vec exponent = terms.rise * power(y) - terms.precision * found.distance;
        const vec ratio =
            terms.height * found.total * exp2(hn::Clamp(exponent, splat(-60.0F), splat(60.0F)));
        const vec likelihood = mul_add(ratio, splat(1 - outlier_share), splat(outlier_share));
        const vec q = trust * ratio / likelihood;
        store(found.mean, out.symbols + k);
        store(q, out.weights + k);
        store(ratio, out.ratios + k);

        const auto e = found.mean - y;
        const auto product = (e * q) * conjugate(found.mean);
        evidence = evidence + keep(live, natural_log(likelihood));
        weight = weight + q;
        error_power = mul_add(q, power(e), error_power);
        uncertainty = mul_add(q, found.variance, uncertainty);
        symbol_power = mul_add(q, power(found.mean), symbol_power);
        along = along + product;
        if constexpr (is_complex<T>) {
            slope =
                mul_add(product.im, hn::Iota(float_tag(), float(k) - float(count - 1) / 2), slope);
            phase_power = mul_add(product.im, product.im, phase_power);
            if constexpr (Kind == symbols_are::likely) {
                across = mul_add(q, power((y * splat(conjugate(law.line))).im), across);
            }
        }
    }
    return {sum(evidence),
            sum(weight),
            sum(error_power),
            Kind == symbols_are::likely ? sum(uncertainty) : 0,
            sum(symbol_power),
            sum(along),
            is_complex<T> ? sum(slope) : 0,
            is_complex<T> ? sum(phase_power) : 0,
            Kind == symbols_are::likely ? sum(across) : 0};
}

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

    residual_sums<T> compare(const output_law<T>& law, view<T> y, view<float> excess_variance,
                             int count, const judged_outputs<T>& out) const override {
        return law.separated()
                   ? compare_as<T, symbols_are::nearest>(law, y, excess_variance, count, out)
                   : compare_as<T, symbols_are::likely>(law, y, excess_variance, count, out);
    }

    residual_sums<T> compare_known(const output_law<T>& law, view<T> y, view<float> excess_variance,
                                   int count, const judged_outputs<T>& out) const override {
        return compare_as<T, symbols_are::known>({law.points, {0, 1, law.prior.power}, law.noise},
                                                 y, excess_variance, count, out);
    }

    float support(view<float> ratios, view<float> rival, int count,
                  span<float> out) const override {
        // Mixing the rival in bounds the ratio below, and leaves it a ratio of two densities.
        const vec mixed = splat(0.3F);
        const vec one = splat(1.0F);
        vec total = splat(0.0F);
        for (int k = 0; k < count; k += lanes) {
            const mask live = first_lanes(count - k);
            vec ratio = keep(live, load(ratios + k));
            if (rival.size() > 0) {
                const vec own = ratio + splat(outlier_share);
                ratio = (own + own) / (own + keep(live, load(rival + k)) + splat(outlier_share));
            }
            const vec evidence =
                keep(live, hn::Min(natural_log(mul_add(ratio, one - mixed, mixed)), one));
            store(evidence, out + k);
            total = total + evidence;
        }
        return sum(total);
    }

    T errors(view<T> y, view<T> symbols, view<float> weights, error_terms<T> terms, view<T> turn,
             int count, span<T> out) const override {
        const auto direct = splat(-terms.direct);
        const auto mirrored = splat(-terms.mirrored);
        auto total = splat(T{});
        for (int k = 0; k < count; k += lanes) {
            const auto value = load(y + k);
            const auto e =
                mul_conj_add(mirrored, value, mul_add(value, direct, load(symbols + k))) *
                load(weights + k);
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
                mul_add(excess * excess, splat(8.0F),
                        mul_add(load(excess_variance + k), splat(blind_distrust), one));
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
