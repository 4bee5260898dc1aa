// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/sync/channel_fit.h"
#include "dsp/sync/symbol_detector.h"
#include "dsp/sync/tone_tracker.h"
#include "dsp/sync/trend_tracker.h"

namespace gr::correntropy::dsp {

/// A run of symbols that was sampled at one period.
struct symbol_run {
    std::int64_t first = 0;
    double start = 0;
    double period = 1;

    double time_of(std::int64_t symbol) const { return start + period * double(symbol - first); }
};

/// The transmitter as far as it has been followed.
struct link_trends {
    trend_tracker clock;   // the time of each symbol
    trend_tracker carrier; // the frequency at each time
};

/// Now and then keeps a stretch of the equalizer's input until its decisions come out, and from the
/// two corrects the clock, the carrier, DC and the tones, and teaches the sparks' shape.
class link_probe {
public:
    link_probe(const resampler& matched, const equalizer_plan& plan);

    /// Takes note of the samples `y` of a run, if a measurement is due.
    void record(const symbol_run& run, const cfloat* y, int symbols, const oscillator& carrier);
    /// Measures, once the outputs for what was recorded are there. `offset` is the carrier left on
    /// the samples, in cycles a symbol.
    void update(const symbol_detector& detector, double offset, link_trends& trends, tuning& tuned);
    /// The equalizer may have moved, or the tuning has.
    void restart();

    /// No output before this symbol is needed.
    std::optional<std::int64_t> first_needed() const;
    const signal& response() const { return d_fit.response(); }

private:
    int recorded() const { return d_record.size() / 2; }

    const baseband* d_input;
    double d_rolloff;
    channel_fit d_fit;
    tone_tracker d_tones;
    std::int64_t d_first = 0; // of the symbols recorded, or of those that will be
    int d_pause = 0;
    double d_offset = 0; // at the last measurement
    excerpt d_record;
    oscillator d_carrier; // that was taken out of it
    double d_time_sum = 0;
};

} // namespace gr::correntropy::dsp
