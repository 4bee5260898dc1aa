// SPDX-License-Identifier: GPL-3.0-or-later
// The criterion of LMS, NLMS and RLS: gain = e.
#if defined(CORRENTROPY_SQUARED_ERROR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_SQUARED_ERROR_INL_H
#undef CORRENTROPY_SQUARED_ERROR_INL_H
#else
#define CORRENTROPY_SQUARED_ERROR_INL_H
#endif

#include "dsp/rules/filter/criterion-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

template <class T>
struct squared_error : supervised_criterion<T> {
    static HWY_INLINE pack<T> gain(pack<T> error) { return error; }
    static HWY_INLINE vec weight(pack<T> /*error*/) { return splat(1.0F); }
    static HWY_INLINE pack<T> residual(pack<T> error) { return error; }
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
