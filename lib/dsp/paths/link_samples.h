// SPDX-License-Identifier: GPL-3.0-or-later
// In this folder a symbol is one of the engine's: OQPSK and MSK have two real ones in each of
// theirs.
#pragma once

#include "dsp/array/beamformer.h"
#include "dsp/core/sample_store.h"
#include "dsp/frontend/signal_format.h"

namespace gr::correntropy::dsp {

/// A steady clock and carrier to read symbols with.
struct sampling {
    double epoch = 0; // a symbol,
    double time = 0;  // and when it arrives
    double period = 1;
    double frequency = 0;
    cfloat dc;
    int beam = 0;

    double time_of(double symbol) const { return time + period * (symbol - epoch); }
    void move_epoch(double symbol) {
        time = time_of(symbol);
        epoch = symbol;
    }
};

/// The baseband as a sum of delayed pulses, one for each symbol and path, with any keying undone.
class link_samples {
public:
    /// A pulse is cut off this many symbols from its peak, at the latest.
    static constexpr int longest_pulse_reach = 12;

    /// `clocked` input is already filtered, and on the symbol clock.
    link_samples(const beam_list& beams, const signal_format& format, bool clocked);

    int beams() const { return int(d_beams.size()); }
    /// The first beam.
    const baseband& input() const { return *d_beams.front(); }
    /// Samples a symbol.
    int rows() const { return d_rows; }
    /// The nominal time from one symbol to the next.
    double period() const { return d_period; }
    /// The cycles by which the keying turned each symbol from the last.
    double turn() const { return d_turn; }
    /// Whether the samples can be taken at any instants. If not, delays are whole symbols.
    bool resampled() const { return !d_filters.empty(); }
    /// The noise's density in the signal's band, over its power in a sample.
    float oversampling() const { return resampled() ? 2 : 1; }
    /// The furthest that a carrier is looked for, and the standard deviation of the clock's error.
    double widest_offset() const { return d_widest_offset; }
    double clock_doubt() const { return d_clock_doubt; }
    /// The time up to which samples can be read.
    double head() const { return input().head() - (resampled() ? d_filters[0].reach() : 0); }
    /// Whether they reach as far as the symbol `end`, even if the clock is a little slower.
    bool arrived(const sampling& at, symbol_index end) const {
        constexpr double margin = 1 + 2 * signal_format::widest_clock_error;
        return at.time + (at.time_of(double(end)) - at.time) * margin + 1 < head();
    }

    signal read(const sampling& at, symbol_index first, int symbols);
    /// What a DC of 1 adds to those samples. Empty if the filter stops it.
    signal dc_shape(const sampling& at, symbol_index first, int symbols) const;

    /// The response to a symbol, `lag` samples later, of a path with this delay in symbols.
    cfloat pulse(int lag, float delay) const;
    /// The symbols to each side that hold all but this share of the pulse's energy.
    int pulse_reach(float share) const;

private:
    beam_list d_beams;
    std::vector<resampler> d_filters;
    int d_rows;
    double d_period;
    double d_turn; // cycles a symbol
    double d_widest_offset;
    double d_clock_doubt;
    std::vector<float> d_pulse;
    std::vector<float> d_tails; // the share of the energy beyond each reach
    signal d_turns;             // that undo the keying, for each lag
};

} // namespace gr::correntropy::dsp
