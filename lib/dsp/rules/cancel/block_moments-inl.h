// SPDX-License-Identifier: GPL-3.0-or-later
// The mean and variance of a block, of which some samples may not count.
#if defined(CORRENTROPY_BLOCK_MOMENTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_BLOCK_MOMENTS_INL_H
#undef CORRENTROPY_BLOCK_MOMENTS_INL_H
#else
#define CORRENTROPY_BLOCK_MOMENTS_INL_H
#endif

#include "dsp/simd/broadcast-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

/// A weight of 1 or 0 for each sample of a block.
struct sample_mask {
    view<float> weights;
    int length;
    /// Their sum.
    float count;
};

template <class T>
struct block_moments {
    T mean;
    float variance;
};

template <class T>
block_moments<T> moments_of(view<T> values, sample_mask counted) {
    auto total = zeros<T>();
    for (int i = 0; i < counted.length; i += lanes) {
        total = mul_add(load(values + i), load(counted.weights + i), total);
    }
    const T mean = sum(total) / counted.count;
    vec energy = splat(0.0F);
    for (int i = 0; i < counted.length; i += lanes) {
        energy = mul_add(power(load(values + i) - splat(mean)), load(counted.weights + i), energy);
    }
    return {mean, sum(energy) / counted.count};
}

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
