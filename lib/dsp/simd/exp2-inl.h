// SPDX-License-Identifier: GPL-3.0-or-later
// An exponential with a short dependency chain: the kernel's latency sets the sample rate.
#if defined(CORRENTROPY_EXP2_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_EXP2_INL_H
#undef CORRENTROPY_EXP2_INL_H
#else
#define CORRENTROPY_EXP2_INL_H
#endif

#include "dsp/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

inline constexpr float log2_e = 1.44269504F;

/// Adding this to a float below 2^22 leaves its nearest integer in the low bits.
inline constexpr float integer_shifter = 12582912.0F;

inline constexpr float lowest_power = -125;

/// 2^power as first * second * 2^whole, with a relative error under 3e-6.
///
/// The factors are the two quadratic halves of a quartic, which can be found side by side.
struct exp2_factors {
    vec first;
    vec second;
    /// In the place of a float's exponent.
    hn::Vec<hn::RebindToSigned<float_tag>> whole;

    HWY_INLINE explicit exp2_factors(vec power) {
        const vec shifted = power + splat(integer_shifter);
        const vec f = power - (shifted - splat(integer_shifter));
        first = mul_add(f + splat(0.798861171F), f, splat(13.094677F));
        second = mul_add(mul_add(f, splat(0.00957010382F), splat(0.0482726912F)), f,
                         splat(0.076366852F));
        whole = hn::ShiftLeft<23>(hn::BitCast(hn::RebindToSigned<float_tag>(), shifted));
    }

    HWY_INLINE vec times_whole(vec value) const {
        return hn::BitCast(float_tag(),
                           hn::BitCast(hn::RebindToSigned<float_tag>(), value) + whole);
    }
};

/// For powers from lowest_power to 120.
HWY_INLINE vec exp2_in_range(vec power) {
    const exp2_factors parts(power);
    return parts.times_whole(parts.first) * parts.second;
}

/// Never less than 2^lowest_power.
HWY_INLINE vec exp2(vec power) { return exp2_in_range(hn::Max(power, splat(lowest_power))); }

/// value * 2^power for power <= 0, sooner than by exp2().
template <class Pack>
HWY_INLINE Pack times_exp2(Pack value, vec power) {
    const exp2_factors parts(power);
    return keep(power > splat(lowest_power),
                value * parts.times_whole(splat(1.0F)) * parts.first * parts.second);
}

/// The factor that makes exp2(factor * |z|^2) a Gaussian kernel of this width.
inline float gaussian_factor(double width) { return float(-log2_e / (2 * width * width)); }

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
