// SPDX-License-Identifier: GPL-3.0-or-later
// The vector loops that compare outputs with a constellation.
#pragma once

#include "dsp/core/constellation.h"
#include "dsp/core/views.h"

#include <array>
#include <utility>

namespace gr::correntropy::dsp {

/// Added to a sum of weights or of symbol powers, so that a block of outliers moves nothing.
inline constexpr float prior_symbols = 4;
/// Before there are decisions, an output counts 1 / (1 + this times its excess variance).
inline constexpr float blind_distrust = 16;

/// Sums over outputs y and their symbols s, with e = s - y and correntropy weights q.
template <class T>
struct residual_sums {
    float score;          // the kernel at half the point spacing, unweighted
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
    float score;
    float weight;
    float clip;
};

/// Counts are rounded up to whole vectors when writing; sums are exact.
template <class T>
class symbol_ops {
public:
    /// The loops for the current instruction set.
    static const symbol_ops& current();

    virtual ~symbol_ops() = default;

    /// The nearest points, and, unless `distances` is empty, the squared distances to them.
    virtual void decide(const constellation<T>& points, view<T> y, int count, span<T> symbols,
                        span<float> distances) const = 0;
    /// Writes the weights q. `excess_variance`, unless empty, is each output's extra error power.
    virtual residual_sums<T> weigh(view<T> y, view<T> symbols, view<float> excess_variance, int count,
                                   kernel_widths widths, span<float> weights) const = 0;
    /// out = q (s - (1 + gain_error) y) conj(turn). Returns its sum.
    virtual T errors(view<T> y, view<T> symbols, view<float> weights, T gain_error,
                     view<T> turn, int count, span<T> out) const = 0;
    /// The constant-modulus error of z scaled to unit power, made robust and free of any pull on
    /// the gain. Returns the power of z and its kurtosis.
    virtual std::pair<float, float> modulus_errors(view<T> z, view<float> excess_variance, int count,
                                                   float ceiling, span<T> out) const = 0;
};

} // namespace gr::correntropy::dsp
