// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/output_items.h"
#include "dsp/simulate/rayleigh_fading.h"

#include <gnuradio/correntropy/radio_link.h>

#include <deque>

namespace gr::correntropy::dsp {

/// The scheduler-free radio_channel. Time is counted in the transmitter's symbols.
class channel_kernel {
public:
    explicit channel_kernel(radio_link link);

    /// Takes `count` symbols, and appends the samples that they complete.
    void process(const cfloat* symbols, std::size_t count, output_items& out);
    /// Ends the stream, and appends the rest. The fading and the carrier run on.
    void flush(output_items& out);
    /// Asks for a `mark` event where this symbol peaks, counted from the next one processed.
    void mark(std::size_t symbol) { d_marks.push_back(d_symbols + std::int64_t(symbol)); }
    void reset();

    const radio_link& link() const { return d_link; }
    /// Changes one number of the link, unless it is out of range.
    void set(double radio_link::*number, double value);
    std::uint64_t erased_samples() const { return d_erased; }

private:
    /// What one path carries of each symbol: all of it, or for OQPSK its I or its Q.
    struct ray {
        double delay;
        signal symbols; // from d_first on
    };

    void begin_stream();
    void send(cfloat symbol);
    void sample_until(double end, output_items& out);
    cfloat arriving(const ray& from) const;

    radio_link d_link;
    int d_reach;                // of the pulse, to each side
    std::vector<float> d_pulse; // a row of 2 d_reach values for each fraction of a symbol
    std::vector<rayleigh_fading> d_fading;
    std::vector<ray> d_rays;
    std::deque<std::int64_t> d_marks;

    std::int64_t d_first = 0;
    std::int64_t d_symbols = 0;
    double d_time = 0; // of the next sample
    double d_phase = 0;
    double d_swept = 0; // what the sweep has added to the frequency
    std::uint64_t d_erased = 0;
};

} // namespace gr::correntropy::dsp
