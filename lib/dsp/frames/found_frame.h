// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frames/frame_layout.h"
#include "dsp/paths/path_follower.h"
#include "dsp/sync/symbol_queue.h"

namespace gr::correntropy::dsp {

/// Symbols that are put out as one: a frame, or a stretch of a fading signal that has none.
struct found_frame {
    interval when; // from its first symbol to the one after its last
    /// On the constellation's scale, counted from 0. Only OQPSK's have a width of 2.
    symbol_queue symbols{1};
    bool whole = true;    // a frame, with all its symbols
    bool follows = false; // the one before, with no gap
    bool fading = false;

    double frequency = 0;
    double clock_error = 0;
    // If it was fitted
    signal response = {};
    std::optional<double> snr = {}; // Es/N0 in dB

    double period() const { return when.length() / double(symbols.end()); }
    /// In dB, with impulses left out.
    double mer() const;
    /// The power of the filtered samples, in dB.
    double level() const;
    /// The mean power of the errors from the known and the nearest points, in squared spacings.
    double error(const frame_layout& layout) const;
    /// Given its symbols and soft bits as the user gets them.
    packet as_packet(const frame_layout& layout, const output_items& items) const;
};

/// What the follower has made of these symbols, times `sign`.
found_frame followed_stretch(const path_follower& follower, symbol_range range, float sign,
                             const signal_format& format);

} // namespace gr::correntropy::dsp
