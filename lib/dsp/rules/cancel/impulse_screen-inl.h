// SPDX-License-Identifier: GPL-3.0-or-later
// Takes the impulses out of a block of errors, by a kernel whose centre c and width s are that
// block's own. With z = e - c and u = |z|^2 / s^2:
//
//   k = min(1, exp(2 - 2u / u0))      e = c + z max(k, 1 / sqrt u)
//
// The kernel's top is flat, because bending ordinary errors would spread a loud tone over every
// bin. The second term leaves an outlier the size of an ordinary error, so that one that keeps
// coming is learned in the end.
#if defined(CORRENTROPY_IMPULSE_SCREEN_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_IMPULSE_SCREEN_INL_H
#undef CORRENTROPY_IMPULSE_SCREEN_INL_H
#else
#define CORRENTROPY_IMPULSE_SCREEN_INL_H
#endif

#include "dsp/rules/cancel/block_moments-inl.h"
#include "dsp/rules/cancel/harm_guard-inl.h"
#include "dsp/simd/exp2-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

template <class T>
class impulse_screen {
public:
    /// `widening` multiplies s^2 in each group. `raw_variance` is that of the errors as they come.
    void clean(span<T> errors, sample_mask counted, const float* widening, float raw_variance) {
        const float least = least_spread * raw_variance + smallest_spread;
        d_spread = geometric_spread(errors, counted, least);
        refit(errors, counted, widening);
        d_spread = std::max(d_spread, least);
        for (int i = 0; i < counted.length; i += lanes) {
            const auto z = load(errors + i) - splat(d_centre);
            const vec u = power(z) * splat(1 / (d_spread * widening[i / group_length]));
            const vec weight = hn::Max(kernel(u), splat(1.0F) / hn::Sqrt(hn::Max(u, splat(1.0F))));
            store(mul_add(z, weight, splat(d_centre)), errors + i);
        }
    }

    /// On each axis.
    double width() const { return std::sqrt(d_spread / dimensions<T>); }

private:
    /// u0: one Gaussian error in about 7,000 lies beyond it.
    static constexpr float flat_top = is_complex<T> ? 9 : 14;
    /// The mean of a Gaussian's power over its geometric mean.
    static constexpr float gaussian_mean_ratio = is_complex<T> ? 1.781F : 3.562F;
    /// Of the raw variance. It keeps exact zeros from closing the kernel.
    static constexpr float least_spread = 1e-7F;
    static constexpr float smallest_spread = 1e-36F;

    static HWY_INLINE vec kernel(vec u) {
        const vec exponent = mul_add(u, splat(-2 * log2_e / flat_top), splat(2 * log2_e));
        return hn::Min(exp2(exponent), splat(1.0F));
    }

    /// About the last block's centre. Impulses hardly move it, and unlike a median it needs no
    /// sort.
    float geometric_spread(view<T> errors, sample_mask counted, float least) const {
        // A float's bits are its logarithm, to within a few percent.
        constexpr float bits_an_octave = 1 << 23;
        constexpr float octave_offset = 126.943F;
        vec total = splat(0.0F);
        for (int i = 0; i < counted.length; i += lanes) {
            const vec size = hn::Max(power(load(errors + i) - splat(d_centre)), splat(least));
            const auto bits = hn::BitCast(hn::RebindToSigned<float_tag>(), size);
            total = mul_add(hn::ConvertTo(float_tag(), bits), load(counted.weights + i), total);
        }
        const float octaves = sum(total) / (counted.count * bits_an_octave) - octave_offset;
        return gaussian_mean_ratio * std::exp2(octaves);
    }

    /// Moves the centre and spread to those of the errors that the kernel accepts.
    void refit(view<T> errors, sample_mask counted, const float* widening) {
        vec weights = splat(0.0F);
        auto pull = zeros<T>();
        vec energy = splat(0.0F);
        for (int i = 0; i < counted.length; i += lanes) {
            const auto z = load(errors + i) - splat(d_centre);
            const vec u = power(z) * splat(1 / (d_spread * widening[i / group_length]));
            const vec weight = kernel(u) * load(counted.weights + i);
            weights = weights + weight;
            pull = mul_add(z, weight, pull);
            energy = mul_add(power(z), weight, energy);
        }
        const float accepted = sum(weights);
        const T shift = sum(pull) / accepted;
        d_centre += shift;
        d_spread = sum(energy) / accepted - power(shift);
    }

    T d_centre{};
    /// s^2
    float d_spread = 0;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
