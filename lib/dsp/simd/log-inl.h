// SPDX-License-Identifier: GPL-3.0-or-later
// A logarithm for positive, normal floats, with an absolute error under 1e-5.
#if defined(CORRENTROPY_LOG_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_LOG_INL_H
#undef CORRENTROPY_LOG_INL_H
#else
#define CORRENTROPY_LOG_INL_H
#endif

#include "dsp/simd/exp2-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

HWY_INLINE vec natural_log(vec value) {
    const hn::RebindToSigned<float_tag> ints;
    // value = 2^whole * rest, with rest within a factor of sqrt(2) of 1
    constexpr int root_half = 0x3F3504F3;
    const auto bits = hn::BitCast(ints, value);
    const auto whole = hn::ShiftRight<23>(bits - hn::Set(ints, root_half));
    const vec rest = hn::BitCast(float_tag(), bits - hn::ShiftLeft<23>(whole));
    const vec t = rest - splat(1.0F);
    vec series = splat(-0.1432001F);
    for (const float term : {0.2233038F, -0.2547252F, 0.3322585F, -0.4998505F, 1.0000128F}) {
        series = mul_add(series, t, splat(term));
    }
    return mul_add(hn::ConvertTo(float_tag(), whole), splat(1 / log2_e), series * t);
}

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
