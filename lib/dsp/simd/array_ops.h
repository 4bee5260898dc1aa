// SPDX-License-Identifier: GPL-3.0-or-later
// The vector loops of auto_equalizer and impulse_blanker, one call an array.
#pragma once

#include "dsp/constellation.h"
#include "dsp/planar.h"

#include <array>
#include <utility>
#include <vector>

namespace gr::correntropy::dsp {

/// Sums over the samples near a centre, with d = sample - centre.
template <class T>
struct moment_sums {
    int count;
    T first;       // d
    float second;  // |d|^2
    float largest; // the greatest |d|^2
};

/// Sums over outputs y and their symbols s, with e = s - y and correntropy weights q.
template <class T>
struct residual_sums {
    float eye;          // the kernel at half the point spacing, unweighted
    float clipped;      // min(|e|^2, clip), unweighted
    float weight;       // q
    float error_power;  // q |e|^2
    float symbol_power; // q |s|^2
    T along;            // q e conj(s): the gain and phase error
    float slope;        // q Im(e conj(s)) (k - middle): the frequency error

    /// The share of e that is a multiple of y.
    T gain_error() const {
        const float output_power = symbol_power - 2 * std::real(along) + error_power;
        return (along - error_power) / (output_power + 1e-9F);
    }
};

/// Squared widths for residual_sums.
struct kernel_widths {
    float eye;
    float weight;
    float clip;
};

/// Trial values, linear in up to four unknown symbols: row r is
/// base[r] + sum of slope[i][r] (s_i - origin[i]).
/// The first `outputs` rows are judged by their distance from the constellation, the rest by size.
template <class T>
struct symbol_trial {
    static constexpr int max_unknowns = 4;
    static constexpr int max_rows = 40;

    int unknowns;
    int outputs;
    int rows;
    std::array<T, max_unknowns> origin;
    T base[max_rows];
    T slope[max_unknowns][max_rows];
};

/// The most choices of symbols in one trial; a power of two.
inline constexpr int most_choices = 4096;

struct trial_result {
    int best;     // index of the best choice of symbols
    float cost;   // its misfit
    float margin; // how much more the runner-up costs
};

/// Counts are rounded up to whole vectors when writing, so outputs need padding; sums are exact.
template <class T>
class array_ops {
public:
    /// The loops for the current instruction set.
    static const array_ops& current();

    virtual ~array_ops() = default;

    /// Copies exactly `count` samples, with NaN for the unusable ones. Returns how many those are.
    virtual int split(const T* in, int count, planar<T> out) const = 0;
    /// out = in * gain + offset
    virtual void join(planar<T> in, int count, float gain, T offset, T* out) const = 0;

    /// Over the samples with |sample - centre|^2 <= limit.
    virtual moment_sums<T> moments(planar<T> x, int count, T centre, float limit) const = 0;
    /// out = (in - centre) * scale, or 0 where that is NaN or its power is over `limit`.
    /// `zeroed` gets 1 there and 0 elsewhere. Returns how many were zeroed.
    virtual int normalise(planar<T> in, int count, T centre, float scale, float limit,
                          planar<T> out, float* zeroed) const = 0;

    /// out[i] += sum over j < length of taps[j] x[i + j]
    virtual void filter(planar<T> x, planar<T> taps, int length, planar<T> out,
                        int count) const = 0;
    /// out[j] += sum over i < count of errors[i] conj(x[i + j])
    virtual void gradient(planar<T> x, planar<T> errors, int count, planar<T> out,
                          int length) const = 0;

    virtual void fill(T value, planar<T> out, int count) const = 0;
    /// out[k] = exp(j (phase + k step)); 1 for real samples.
    virtual void phasors(float phase, float step, planar<T> out, int count) const = 0;
    virtual void multiply(planar<T> a, planar<T> b, planar<T> out, int count) const = 0;
    /// out = a_gain a + b_gain b
    virtual void combine(T a_gain, planar<T> a, T b_gain, planar<T> b, planar<T> out,
                         int count) const = 0;
    /// out += sum over n of weights[slots[n]] times the n-th run of `count` values in `columns`
    virtual void add_columns(planar<T> columns, planar<T> weights, const std::vector<int>& slots,
                             planar<T> out, int count) const = 0;
    /// The sum of a conj(b).
    virtual T dot(planar<T> a, planar<T> b, int count) const = 0;

    /// The nearest points, and, unless `distances` is null, the squared distances to them.
    virtual void decide(const constellation<T>& points, planar<T> y, int count, planar<T> symbols,
                        float* distances) const = 0;
    /// The index of the first value above `limit`, or `count`.
    virtual int find_above(const float* values, int count, float limit) const = 0;
    virtual int count_below(const float* values, int count, float limit) const = 0;
    /// Writes the weights q. `doubt`, if given, is each output's extra error power.
    virtual residual_sums<T> weigh(planar<T> y, planar<T> symbols, const float* doubt, int count,
                                   kernel_widths widths, float* weights) const = 0;
    /// out = q (s - (1 + gain_error) y) conj(turn). Returns its sum.
    virtual T errors(planar<T> y, planar<T> symbols, const float* weights, T gain_error,
                     planar<T> turn, int count, planar<T> out) const = 0;
    /// The constant-modulus error of z scaled to unit power, made robust and free of any pull on
    /// the gain. Returns the power of z and its kurtosis.
    virtual std::pair<float, float> modulus_errors(planar<T> z, const float* doubt, int count,
                                                   float ceiling, planar<T> out) const = 0;

    /// Roughly log2(1 + sharpness * squared distance to the constellation), for each output.
    virtual void misfit(const constellation<T>& points, planar<T> y, int count, float sharpness,
                        float* costs) const = 0;
    /// Tries `count` choices of the unknown symbols, choice n being choices[i][n], for least
    /// misfit. Rows judged by size count `size_weight` as much.
    virtual trial_result best_symbols(const constellation<T>& points, const symbol_trial<T>& trial,
                                      const planar<T>* choices, int count, float sharpness,
                                      float size_weight) const = 0;
};

} // namespace gr::correntropy::dsp
