// SPDX-License-Identifier: GPL-3.0-or-later
// MCCC-VC's test of its kernel width. With u = |e - c|^2 / 2s^2 and k = exp(-u), the width that
// best fits the errors' density makes the mean of this zero:
//
//   complex  k (1 - u) - 1/4        real  k (1 - 2u) - 1 / (2 sqrt 2)
//
// It is positive where the kernel is too wide.
#if defined(CORRENTROPY_WIDTH_BALANCE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_WIDTH_BALANCE_INL_H
#undef CORRENTROPY_WIDTH_BALANCE_INL_H
#else
#define CORRENTROPY_WIDTH_BALANCE_INL_H
#endif

#include "dsp/simd/exp2-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

template <class T>
inline constexpr float width_balance_offset = is_complex<T> ? 0.25F : 0.35355339F;

/// The first term, from log2(k).
template <class T>
HWY_INLINE vec width_balance_term(vec exponent) {
    // Bounded as exp2() bounds it, so that an overflowed error gives 0 rather than NaN.
    const vec bounded = hn::Max(exponent, splat(-125.0F));
    return exp2(bounded) * mul_add(bounded, splat(2 / (dimensions<T> * log2_e)), splat(1.0F));
}

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
