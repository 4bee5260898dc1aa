// SPDX-License-Identifier: GPL-3.0-or-later
// Loops that go symbol by symbol keep each value in every lane of a pack. One piece of code then
// serves them and the loops that put successive symbols in the lanes.
#if defined(CORRENTROPY_BROADCAST_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_BROADCAST_INL_H
#undef CORRENTROPY_BROADCAST_INL_H
#else
#define CORRENTROPY_BROADCAST_INL_H
#endif

#include "dsp/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

HWY_INLINE float first_lane(vec a) { return hn::GetLane(a); }
HWY_INLINE cfloat first_lane(complex_vec a) { return {hn::GetLane(a.re), hn::GetLane(a.im)}; }

HWY_INLINE vec splat_at(view<float> from, int index) { return splat(from[index]); }
HWY_INLINE complex_vec splat_at(view<cfloat> from, int index) { return splat(from[index]); }

/// The sum of the lanes, in every lane.
HWY_INLINE vec splat_sum(vec a) { return hn::SumOfLanes(float_tag(), a); }
HWY_INLINE complex_vec splat_sum(complex_vec a) { return {splat_sum(a.re), splat_sum(a.im)}; }

template <class T>
HWY_INLINE pack<T> zeros() {
    return splat(T{});
}

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
