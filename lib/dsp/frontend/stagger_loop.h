// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/oscillator.h"

#include <cstdint>

namespace gr::correntropy::dsp {

/// j^n, exactly.
inline cfloat quarter_turns(std::int64_t n) {
    constexpr cfloat turns[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    return turns[n & 3];
}

/// Turns OQPSK or MSK, at two samples a symbol, into 2-PAM at twice the rate.
///
/// Each sample is turned back by a quarter turn more than the last, and a Costas loop holds the
/// data on the real axis. A real equalizer on both parts of each sample then does the rest.
class stagger_loop {
public:
    /// The carrier's phase is right at the start. `line_snr` is its evidence in one symbol.
    stagger_loop(double rolloff, double line_snr);

    /// `y` starts at symbol `first`. The loop holds still for the first `idle` symbols. The
    /// `others` are turned as `y` is.
    void destagger(cfloat* y, std::int64_t first, int symbols, int idle,
                   const std::vector<cfloat*>& others = {});
    /// In cycles a symbol.
    double frequency() const { return d_frequency; }

private:
    double phase_error(const cfloat* y, int count);

    double d_least_slope;
    double d_bandwidth;    // the natural frequency, in radians a symbol
    double d_slope = 0.25; // of the detector, at unit power
    double d_level = 0;
    double d_runs = 0; // that the averages span
    double d_phase = 0;
    double d_frequency = 0;
};

} // namespace gr::correntropy::dsp
