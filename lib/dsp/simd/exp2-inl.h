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

/// Relative errors: under 3e-7, or under 8e-5 for a shorter wait.
enum class accuracy { full, rough };

/// 2^f for |f| <= 1/2.
template <accuracy Wanted>
HWY_INLINE vec exp2_near_zero(vec f) {
    const vec f2 = f * f;
    if constexpr (Wanted == accuracy::rough) {
        const vec low = mul_add(f, splat(0.693260985F), splat(0.999928074F));
        return mul_add(f2, mul_add(f, splat(0.0551716691F), splat(0.242611122F)), low);
    } else {
        const vec low = mul_add(f, splat(0.693146967F), splat(1.00000007F));
        const vec middle = mul_add(f, splat(0.0555071327F), splat(0.240221197F));
        const vec high = mul_add(f, splat(0.00132764719F), splat(0.00967554133F));
        return mul_add(f2 * f2, high, mul_add(f2, middle, low));
    }
}

/// A power as its nearest whole number and the rest.
struct split_power {
    vec rest;
    /// In the place of a float's exponent.
    hn::Vec<hn::RebindToSigned<float_tag>> whole;

    HWY_INLINE explicit split_power(vec power) {
        const vec shifted = power + splat(integer_shifter);
        rest = power - (shifted - splat(integer_shifter));
        whole = hn::ShiftLeft<23>(hn::BitCast(hn::RebindToSigned<float_tag>(), shifted));
    }

    HWY_INLINE vec times_whole(vec value) const {
        return hn::BitCast(float_tag(),
                           hn::BitCast(hn::RebindToSigned<float_tag>(), value) + whole);
    }
};

/// For powers from lowest_power to 127.
HWY_INLINE vec exp2_in_range(vec power) {
    const split_power parts(power);
    return parts.times_whole(exp2_near_zero<accuracy::full>(parts.rest));
}

/// Never less than 2^lowest_power.
HWY_INLINE vec exp2(vec power) { return exp2_in_range(hn::Max(power, splat(lowest_power))); }

/// value * 2^power, sooner than by exp2(): only one product waits for the polynomial.
template <accuracy Wanted = accuracy::full, class Pack>
HWY_INLINE Pack times_exp2(Pack value, vec power) {
    const split_power parts(power);
    return keep(power > splat(lowest_power),
                value * parts.times_whole(splat(1.0F)) * exp2_near_zero<Wanted>(parts.rest));
}

/// The factor that makes exp2(factor * |z|^2) a Gaussian kernel of this width.
inline float gaussian_factor(double width) { return float(-log2_e / (2 * width * width)); }

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
