// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/link_model.h"

#include <array>

namespace gr::correntropy::dsp {

/// Kalman filters of a carrier's phase, frequency and sweep, each assuming a different
/// unsteadiness.
///
/// All take the same measurements, and the one that has predicted them best speaks for the rest.
/// So the bandwidth fits the signal, and nothing is tuned.
class phase_filters {
public:
    /// `phase_margin` is the error, in radians, at which decisions fail.
    explicit phase_filters(float phase_margin) : d_margin(phase_margin) {}

    /// From a carrier that was fitted to `symbols` symbols, each with this variance of phase.
    void start(const carrier& fitted, symbol_index position, double variance, int symbols);

    /// Takes the mean phase of the `count` symbols from `first` on, and its variance.
    void update(symbol_index first, int count, double phase, double variance);
    /// How many standard deviations it is that the next `count` symbols lie `error` from line().
    double surprise(int count, double error, double variance) const;

    /// The straight line that is expected to fit the `count` symbols from `first` on.
    carrier line(symbol_index first, int count) const;
    /// The variance that the phase gains in one symbol, over and above frequency and sweep.
    double walk() const;
    /// The variance by which the phase may stray from line() within so many symbols.
    double stray(int symbols) const { return stray_of(d_best, symbols); }

private:
    static constexpr double hopeless = 20;

    struct filter {
        double phase, frequency, sweep; // in radians and symbols
        double pp, pf, ps, ff, fs, ss;  // their covariance
        double score;                   // fading log-likelihood, less the best one's

        bool asleep() const { return score < -hopeless; }
    };
    static constexpr int filters = 14;

    double stray_of(int which, int symbols) const;
    void choose();
    void wake();

    double d_margin;
    std::array<filter, filters> d_all{};
    int d_best = 0;
    int d_until_waking = 0; // symbols
    symbol_index d_epoch = 0;
    double d_time = 0; // of the filters' state, after d_epoch
};

} // namespace gr::correntropy::dsp
