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

/// Adds the first term to `total`, given log2(k).
template <class T>
HWY_INLINE vec add_width_balance(vec exponent, vec total) {
    // Bounded for both factors, so that an overflowed error gives 0 rather than NaN.
    const vec bounded = hn::Max(exponent, splat(lowest_power));
    const vec slope = splat(2 / (dimensions<T> * log2_e));
    return mul_add(exp2_in_range(bounded), mul_add(bounded, slope, splat(1.0F)), total);
}

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
