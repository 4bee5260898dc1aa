// SPDX-License-Identifier: GPL-3.0-or-later
// pack<T>: one vector of real or complex samples, with the arithmetic of a single sample.
// Highway includes this once for each instruction set, hence the toggling guard.
#if defined(CORRENTROPY_PACK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_PACK_INL_H
#undef CORRENTROPY_PACK_INL_H
#else
#define CORRENTROPY_PACK_INL_H
#endif

#include "dsp/simd/targets.h"

#include "dsp/core/views.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using float_tag = hn::CappedTag<float, max_lanes>;
using vec = hn::Vec<float_tag>;
using mask = hn::Mask<float_tag>;
inline constexpr int lanes = int(hn::MaxLanes(float_tag()));

struct complex_vec {
    vec re;
    vec im;
};

template <class T>
using pack = std::conditional_t<is_complex<T>, complex_vec, vec>;

// Keeps the scalar versions visible beside the overloads below.
using dsp::conjugate;
using dsp::power;
using dsp::usable;

HWY_INLINE vec splat(float value) { return hn::Set(float_tag(), value); }
HWY_INLINE complex_vec splat(cfloat value) { return {splat(value.real()), splat(value.imag())}; }

HWY_INLINE vec load(const float* from) { return hn::LoadU(float_tag(), from); }
HWY_INLINE vec load(view<float> from) { return load(from.re()); }
HWY_INLINE complex_vec load(view<cfloat> from) { return {load(from.re()), load(from.im())}; }
HWY_INLINE complex_vec load(const cfloat* from) {
    complex_vec value;
    hn::LoadInterleaved2(float_tag(), reinterpret_cast<const float*>(from), value.re, value.im);
    return value;
}

HWY_INLINE void store(vec value, float* to) { hn::StoreU(value, float_tag(), to); }
HWY_INLINE void store(vec value, span<float> to) { store(value, to.re()); }
HWY_INLINE void store(complex_vec value, span<cfloat> to) {
    store(value.re, to.re());
    store(value.im, to.im());
}
HWY_INLINE void store(complex_vec value, cfloat* to) {
    hn::StoreInterleaved2(value.re, value.im, float_tag(), reinterpret_cast<float*>(to));
}

HWY_INLINE complex_vec operator+(complex_vec a, complex_vec b) {
    return {a.re + b.re, a.im + b.im};
}
HWY_INLINE complex_vec operator-(complex_vec a, complex_vec b) {
    return {a.re - b.re, a.im - b.im};
}
HWY_INLINE complex_vec operator*(complex_vec a, vec b) { return {a.re * b, a.im * b}; }
HWY_INLINE complex_vec operator*(complex_vec a, complex_vec b) {
    return {hn::NegMulAdd(a.im, b.im, a.re * b.re), hn::MulAdd(a.im, b.re, a.re * b.im)};
}

/// a * b + c
HWY_INLINE vec mul_add(vec a, vec b, vec c) { return hn::MulAdd(a, b, c); }
HWY_INLINE complex_vec mul_add(complex_vec a, vec b, complex_vec c) {
    return {hn::MulAdd(a.re, b, c.re), hn::MulAdd(a.im, b, c.im)};
}
HWY_INLINE complex_vec mul_add(complex_vec a, complex_vec b, complex_vec c) {
    return {hn::NegMulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, c.re)),
            hn::MulAdd(a.im, b.re, hn::MulAdd(a.re, b.im, c.im))};
}

/// a * conj(b) + c
HWY_INLINE vec mul_conj_add(vec a, vec b, vec c) { return hn::MulAdd(a, b, c); }
HWY_INLINE complex_vec mul_conj_add(complex_vec a, complex_vec b, complex_vec c) {
    return {hn::MulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, c.re)),
            hn::NegMulAdd(a.re, b.im, hn::MulAdd(a.im, b.re, c.im))};
}

HWY_INLINE vec conjugate(vec a) { return a; }
HWY_INLINE complex_vec conjugate(complex_vec a) { return {a.re, hn::Neg(a.im)}; }

HWY_INLINE vec reversed(vec a) { return hn::Reverse(float_tag(), a); }
HWY_INLINE complex_vec reversed(complex_vec a) { return {reversed(a.re), reversed(a.im)}; }

/// The even, and the odd, values of `first` followed by `second`.
#if HWY_TARGET == HWY_SCALAR
HWY_INLINE vec evens(vec first, vec /*second*/) { return first; }
HWY_INLINE vec odds(vec /*first*/, vec second) { return second; }
#else
HWY_INLINE vec evens(vec first, vec second) { return hn::ConcatEven(float_tag(), second, first); }
HWY_INLINE vec odds(vec first, vec second) { return hn::ConcatOdd(float_tag(), second, first); }
#endif
HWY_INLINE complex_vec evens(complex_vec first, complex_vec second) {
    return {evens(first.re, second.re), evens(first.im, second.im)};
}
HWY_INLINE complex_vec odds(complex_vec first, complex_vec second) {
    return {odds(first.re, second.re), odds(first.im, second.im)};
}

HWY_INLINE vec power(vec a) { return a * a; }
HWY_INLINE vec power(complex_vec a) { return hn::MulAdd(a.re, a.re, a.im * a.im); }

HWY_INLINE vec select(mask where, vec yes, vec no) { return hn::IfThenElse(where, yes, no); }
HWY_INLINE complex_vec select(mask where, complex_vec yes, complex_vec no) {
    return {select(where, yes.re, no.re), select(where, yes.im, no.im)};
}

/// Zeroes the other lanes.
HWY_INLINE vec keep(mask where, vec a) { return hn::IfThenElseZero(where, a); }
HWY_INLINE complex_vec keep(mask where, complex_vec a) {
    return {keep(where, a.re), keep(where, a.im)};
}

HWY_INLINE mask first_lanes(int count) {
    return hn::FirstN(float_tag(), std::size_t(std::clamp(count, 0, lanes)));
}
HWY_INLINE int count_true(mask where) { return int(hn::CountTrue(float_tag(), where)); }
HWY_INLINE bool any_true(mask where) { return !hn::AllFalse(float_tag(), where); }

HWY_INLINE mask usable(vec a) { return power(a) <= splat(largest_sample * largest_sample); }
HWY_INLINE mask usable(complex_vec a) { return power(a) <= splat(largest_sample * largest_sample); }

HWY_INLINE float least(vec a) { return hn::GetLane(hn::MinOfLanes(float_tag(), a)); }
HWY_INLINE float greatest(vec a) { return hn::GetLane(hn::MaxOfLanes(float_tag(), a)); }
HWY_INLINE float sum(vec a) { return hn::GetLane(hn::SumOfLanes(float_tag(), a)); }
HWY_INLINE cfloat sum(complex_vec a) { return {sum(a.re), sum(a.im)}; }

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
