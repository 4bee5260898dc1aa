// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detect/soft_bits.h"

#include "dsp/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/detect/bit_ops.cc"
#include <hwy/foreach_target.h>

#include "dsp/model/posterior-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

constexpr int most_bits = 12;
// Outliers that nothing noticed are taken to spread like noise of this power.
constexpr float outlier_power = 3;

/// The likelihood of the points whose label has each value of each bit.
struct bit_sums {
    vec of[most_bits][2];
};

/// Returns the likelihood of all the factor's points.
template <class T>
HWY_INLINE vec add_up(const labelled_factor& factor, pack<T> y, vec precision, float shaping,
                      bit_sums& sums) {
    for (const int bit : factor.bits) {
        sums.of[bit][0] = sums.of[bit][1] = splat(0.0F);
    }
    vec total = splat(0.0F);
    for (std::size_t m = 0; m < factor.points.size(); ++m) {
        const T point = as_sample<T>(factor.points[m]);
        // The bound keeps the product of two axes a normal float.
        const vec weight = exp2_in_range(hn::Max(
            splat(-shaping * power(point)) - precision * power(y - splat(point)), splat(-60.0F)));
        total = total + weight;
        for (const int bit : factor.bits) {
            vec& side = sums.of[bit][factor.labels[m] >> bit & 1];
            side = side + weight;
        }
    }
    return total;
}

HWY_INLINE void store_by_symbol(const vec* ratios, int width, int symbols, float* out) {
    if (symbols == lanes && width == 2) {
        hn::StoreInterleaved2(ratios[0], ratios[1], float_tag(), out);
    } else if (symbols == lanes && width == 4) {
        hn::StoreInterleaved4(ratios[0], ratios[1], ratios[2], ratios[3], float_tag(), out);
    } else {
        for (int bit = 0; bit < width; ++bit) {
            HWY_ALIGN float each[lanes];
            store(ratios[bit], each);
            for (int lane = 0; lane < symbols; ++lane) {
                out[std::ptrdiff_t(lane) * width + bit] = each[lane];
            }
        }
    }
}

template <class T>
class loops final : public bit_ops<T> {
    void demap(const std::vector<labelled_factor>& factors, int width, const bit_model& model,
               float least_variance, view<T> outputs, view<float> variances, int count,
               float* bits) const override {
        const float shaping = model.prior.exponent * log2_e;
        for (int k = 0; k < count; k += lanes) {
            const mask live = first_lanes(count - k);
            const auto y = bounded(keep(live, load(outputs + k)));
            const vec variance =
                hn::Clamp(keep(live, load(variances + k)), splat(least_variance), splat(no_limit));
            float* const out = bits + std::ptrdiff_t(k) * width;
            const int symbols = std::min(lanes, count - k);
            if (!any_true(variance < splat(no_limit))) {
                std::fill_n(out, symbols * width, 0.0F);
                continue;
            }
            const vec precision = splat(half_dimensions<T> * log2_e) / variance;
            const vec narrowing = hn::Min(variance * splat(1 / outlier_power), splat(1.0F));
            const vec floor = splat(model.outliers * model.prior.total / 2) *
                              (is_complex<T> ? narrowing : hn::Sqrt(narrowing));

            bit_sums sums; // NOLINT(*-member-init)
            vec others[2] = {splat(1.0F), splat(1.0F)};
            if (factors.size() == 1) {
                add_up<T>(factors[0], y, precision, shaping, sums);
            } else if constexpr (is_complex<T>) {
                others[1] = add_up<float>(factors[0], y.re, precision, shaping, sums);
                others[0] = add_up<float>(factors[1], y.im, precision, shaping, sums);
            }
            vec ratios[most_bits];
            for (std::size_t n = 0; n < factors.size(); ++n) {
                for (const int bit : factors[n].bits) {
                    const vec odds = mul_add(sums.of[bit][1], others[n], floor) /
                                     mul_add(sums.of[bit][0], others[n], floor);
                    ratios[width - 1 - bit] = keep(variance < splat(no_limit), natural_log(odds));
                }
            }
            store_by_symbol(ratios, width, symbols, out);
        }
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#define CORRENTROPY_OPS bit_ops
#include "dsp/simd/dispatch-inl.h"
