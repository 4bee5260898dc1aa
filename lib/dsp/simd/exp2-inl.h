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

/// 2^power for powers from lowest_power to 127, with a relative error under 3e-7.
HWY_INLINE vec exp2_in_range(vec power) {
    const hn::RebindToSigned<float_tag> integers;
    const vec shifted = power + splat(integer_shifter);
    const vec f = power - (shifted - splat(integer_shifter));
    const vec f2 = f * f;
    const vec low = mul_add(f, splat(0.693146967F), splat(1.00000007F));
    const vec middle = mul_add(f, splat(0.0555071327F), splat(0.240221197F));
    const vec high = mul_add(f, splat(0.00132764719F), splat(0.00967554133F));
    const vec fraction = mul_add(f2 * f2, high, mul_add(f2, middle, low));
    return hn::BitCast(float_tag(), hn::BitCast(integers, fraction) +
                                        hn::ShiftLeft<23>(hn::BitCast(integers, shifted)));
}

/// Never less than 2^lowest_power.
HWY_INLINE vec exp2(vec power) { return exp2_in_range(hn::Max(power, splat(lowest_power))); }

/// The factor that makes exp2(factor * |z|^2) a Gaussian kernel of this width.
inline float gaussian_factor(double width) { return float(-log2_e / (2 * width * width)); }

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
