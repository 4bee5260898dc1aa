// SPDX-License-Identifier: GPL-3.0-or-later
#if defined(CORRENTROPY_FOR_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_FOR_VECTORS_INL_H
#undef CORRENTROPY_FOR_VECTORS_INL_H
#else
#define CORRENTROPY_FOR_VECTORS_INL_H
#endif

#include "dsp/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

/// Calls `add(k, live)` for each vector. The mask of whole ones is a constant, and costs nothing.
template <class Add>
HWY_INLINE void for_vectors(int count, Add add) {
    int k = 0;
    for (; k + lanes <= count; k += lanes) {
        add(k, first_lanes(lanes));
    }
    if (k < count) {
        add(k, first_lanes(count - k));
    }
}

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
