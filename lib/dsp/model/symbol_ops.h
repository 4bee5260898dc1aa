// SPDX-License-Identifier: GPL-3.0-or-later
// The vector loops that compare outputs with a constellation.
#pragma once

#include "dsp/core/views.h"
#include "dsp/model/output_law.h"

#include <utility>

namespace gr::correntropy::dsp {

/// Added to a sum of weights or of symbol powers, so that a block of outliers moves nothing.
inline constexpr float prior_symbols = 4;
/// Before there are decisions, an output counts 1 / (1 + this times its excess variance).
inline constexpr float blind_distrust = 16;

/// The error that moves the taps is s - direct y - mirrored conj(y).
template <class T>
struct error_terms {
    T direct;
    T mirrored;
};

/// Sums over outputs y, with s the mean of the points that y may stand for, e = s - y, and q the
/// chance that y is no outlier.
template <class T>
struct residual_sums {
    float evidence;     // the log-likelihood ratio of the law against Gaussian noise
    float weight;       // q
    float error_power;  // q |e|^2
    float uncertainty;  // q times the variance of the points about s
    float symbol_power; // q |s|^2
    T along;            // q e conj(s): the gain and phase error
    float slope;        // q Im(e conj(s)) (k - middle): the frequency error
    float phase_power;  // (q Im(e conj(s)))^2
    float across;       // q times the power of y at right angles to the law's line

    float output_power() const { return symbol_power - 2 * std::real(along) + error_power; }
    /// The sum of q s conj(y).
    T match() const { return conjugate(symbol_power - along); }
    /// The share by which the outputs are smaller than their symbols.
    float shortfall(float prior) const {
        return (std::real(along) + uncertainty) / (symbol_power + uncertainty + prior);
    }
    /// The power of the noise.
    float noise() const { return (error_power + uncertainty) / (weight + 1e-3F); }
    /// What the outputs tell of the taps, as a share of what known symbols would.
    float efficiency() const {
        const float telling = symbol_power - power(match()) / (output_power() - across + 1e-9F);
        return uncertainty > 0
                   ? std::clamp(telling / (error_power + uncertainty - across + 1e-9F), 0.02F, 1.0F)
                   : 1;
    }
    /// An error with no pull on the gain, whose mean leads to the Wiener taps.
    ///
    /// Across a `line` the error is known in full, but along it only with efficiency(). Unless the
    /// two are brought level, the taps trade interference along the line for less noise across it.
    error_terms<T> terms(T line) const {
        const float sideways = efficiency() * std::real(match()) / (output_power() + 1e-9F);
        if (line == T{} || uncertainty == 0) {
            return {1.0F + (along - error_power) / (output_power() + 1e-9F), 0};
        }
        const float lengthways =
            (std::real(match()) - sideways * across) / (output_power() - across + 1e-9F);
        return {(lengthways + sideways) / 2, (lengthways - sideways) / 2 * line * line};
    }
    /// How fast Im(along) falls with the phase, in outputs that have this noise.
    float phase_slope(float noise) const {
        return uncertainty > 0 ? std::min(2 * phase_power / noise, symbol_power) : symbol_power;
    }
};

/// Where a comparison writes what it finds of each output.
template <class T>
struct judged_outputs {
    span<T> symbols;     // s
    span<float> weights; // q
    span<float> ratios;  // of the output's likelihood as a point to that as noise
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
    /// `excess_variance`, unless empty, is each output's extra error power.
    virtual residual_sums<T> compare(const output_law<T>& law, view<T> y,
                                     view<float> excess_variance, int count,
                                     const judged_outputs<T>& out) const = 0;
    /// The same where `out.symbols` holds the symbols that were sent.
    virtual residual_sums<T> compare_known(const output_law<T>& law, view<T> y,
                                           view<float> excess_variance, int count,
                                           const judged_outputs<T>& out) const = 0;
    /// Each output's evidence against a rival whose likelihood is `rival` times that of noise, or
    /// against noise itself if that is empty, kept within about 1 either way. Returns the sum.
    virtual float support(view<float> ratios, view<float> rival, int count,
                          span<float> out) const = 0;
    /// out = q times the error times conj(turn). Returns its sum.
    virtual T errors(view<T> y, view<T> symbols, view<float> weights, error_terms<T> terms,
                     view<T> turn, int count, span<T> out) const = 0;
    /// The constant-modulus error of z scaled to unit power, made robust and free of any pull on
    /// the gain. Returns the power of z and its kurtosis.
    virtual std::pair<float, float> modulus_errors(view<T> z, view<float> excess_variance,
                                                   int count, float ceiling, span<T> out) const = 0;
};

} // namespace gr::correntropy::dsp
