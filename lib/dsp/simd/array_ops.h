// SPDX-License-Identifier: GPL-3.0-or-later
// Generic vector arithmetic, one call an array.
#pragma once

#include "dsp/core/views.h"

#include <vector>

namespace gr::correntropy::dsp {

/// A limit that every usable sample is within.
inline constexpr float no_limit = 1e30F;

/// Sums over the samples near a centre, with d = sample - centre.
template <class T>
struct moment_sums {
    int count;
    T first;       // d
    float second;  // |d|^2
    float largest; // the greatest |d|^2
};

/// Counts are rounded up to whole vectors when writing, so outputs need padding; sums are exact.
template <class T>
class array_ops {
public:
    /// The loops for the current instruction set.
    static const array_ops& current();

    virtual ~array_ops() = default;

    /// Copies exactly `count` samples, with NaN for the unusable ones. Returns how many those are.
    virtual int split(const T* in, int count, span<T> out) const = 0;
    /// Writes exactly `count` samples of in * gain + offset.
    virtual void join(view<T> in, int count, float gain, T offset, T* out) const = 0;
    /// Writes exactly `count` samples of a - b.
    virtual void join_difference(view<T> a, view<T> b, int count, T* out) const = 0;

    /// Over the samples with |sample - centre|^2 <= limit.
    virtual moment_sums<T> moments(view<T> x, int count, T centre, float limit) const = 0;
    /// out = (in - centre) * scale, or 0 where that is NaN or its power is over `limit`.
    /// `zeroed` gets 1 there and 0 elsewhere. Returns how many were zeroed.
    virtual int normalise(view<T> in, int count, T centre, float scale, float limit, span<T> out,
                          span<float> zeroed) const = 0;

    /// out[i] += sum over j < length of taps[j] x[i + j]
    virtual void filter(view<T> x, view<T> taps, int length, span<T> out, int count) const = 0;
    /// out[j] += sum over i < count of errors[i] conj(x[i + j])
    virtual void gradient(view<T> x, view<T> errors, int count, span<T> out, int length) const = 0;

    virtual void fill(T value, span<T> out, int count) const = 0;
    /// out[k] = exp(j (phase + k step)); 1 for real samples.
    virtual void phasors(float phase, float step, span<T> out, int count) const = 0;
    virtual void multiply(view<T> a, view<T> b, span<T> out, int count) const = 0;
    /// out += a b
    virtual void add_product(view<T> a, view<T> b, span<T> out, int count) const = 0;
    /// out += a conj(b)
    virtual void add_conj_product(view<T> a, view<T> b, span<T> out, int count) const = 0;
    virtual void scale(T gain, view<T> in, span<T> out, int count) const = 0;
    /// out = a_gain a + b_gain b
    virtual void combine(T a_gain, view<T> a, T b_gain, view<T> b, span<T> out,
                         int count) const = 0;
    /// out += sum over n of weights[slots[n]] times the n-th run of `count` values in `columns`
    virtual void add_columns(view<T> columns, view<T> weights, const std::vector<int>& slots,
                             span<T> out, int count) const = 0;
    /// The sum of a conj(b).
    virtual T dot(view<T> a, view<T> b, int count) const = 0;
    virtual float energy(view<T> a, int count) const = 0;
    virtual float energy_of_difference(view<T> a, view<T> b, int count) const = 0;
    /// How many samples have a power of at most `limit`. NaN has not.
    virtual int count_within(view<T> x, int count, float limit) const = 0;

    /// The index of the first value above `limit`, or `count`.
    virtual int find_above(view<float> values, int count, float limit) const = 0;
    virtual int count_below(view<float> values, int count, float limit) const = 0;
};

} // namespace gr::correntropy::dsp
