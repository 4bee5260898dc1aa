// SPDX-License-Identifier: GPL-3.0-or-later
// The sliding dot product, which is both a filter run across time and its gradient.
#if defined(CORRENTROPY_CORRELATE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_CORRELATE_INL_H
#undef CORRENTROPY_CORRELATE_INL_H
#else
#define CORRENTROPY_CORRELATE_INL_H
#endif

#include "dsp/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

/// A complex product uses each part twice. GCC would read it from memory both times, which halves
/// the speed when the vector straddles two cache lines.
template <class T>
HWY_INLINE pack<T> load_once(view<T> from) {
    pack<T> value = load(from);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    if constexpr (is_complex<T>) {
        asm("" : "+v"(value.re.raw), "+v"(value.im.raw));
    }
#endif
    return value;
}

template <bool Conjugate, class Pack>
HWY_INLINE Pack accumulate(Pack weight, Pack x, Pack total) {
    return Conjugate ? mul_conj_add(weight, x, total) : mul_add(weight, x, total);
}

/// Sums `Vectors` vectors of output, in `Chains` partial sums each to hide the adder's latency.
template <bool Conjugate, int Vectors, int Chains, class T>
HWY_INLINE void correlate_tile(view<T> x, view<T> weights, int length, span<T> out,
                               int stride = 1) {
    pack<T> totals[Chains][Vectors];
    for (int v = 0; v < Vectors; ++v) {
        totals[0][v] = load(out + v * lanes);
        for (int chain = 1; chain < Chains; ++chain) {
            totals[chain][v] = splat(T{});
        }
    }
    int j = 0;
    for (; j + Chains <= length; j += Chains) {
        for (int chain = 0; chain < Chains; ++chain) {
            const auto weight = splat(weights[j + chain]);
            for (int v = 0; v < Vectors; ++v) {
                totals[chain][v] = accumulate<Conjugate>(
                    weight, load_once(x + ((j + chain) * stride + v * lanes)), totals[chain][v]);
            }
        }
    }
    for (; j < length; ++j) {
        for (int v = 0; v < Vectors; ++v) {
            totals[0][v] = accumulate<Conjugate>(
                splat(weights[j]), load_once(x + (j * stride + v * lanes)), totals[0][v]);
        }
    }
    for (int v = 0; v < Vectors; ++v) {
        for (int chain = 1; chain < Chains; ++chain) {
            totals[0][v] = totals[0][v] + totals[chain][v];
        }
        store(totals[0][v], out + v * lanes);
    }
}

/// out[i] += sum over j < length of weights[j] * x[i + j * stride], for i < count rounded up to
/// vectors.
///
/// With taps (oldest sample's first) as weights this filters. With errors as weights and x
/// conjugated it adds the gradient to the taps.
template <bool Conjugate, class T>
HWY_INLINE void correlate(view<T> x, view<T> weights, int length, span<T> out, int count,
                          int stride = 1) {
    int i = 0;
    for (; count - i > 3 * lanes; i += 4 * lanes) {
        correlate_tile<Conjugate, 4, 1>(x + i, weights, length, out + i, stride);
    }
    if (count - i > lanes) {
        correlate_tile<Conjugate, 2, 2>(x + i, weights, length, out + i, stride);
        i += 2 * lanes;
    }
    if (count > i) {
        correlate_tile<Conjugate, 1, 4>(x + i, weights, length, out + i, stride);
    }
}

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
