// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/auto/tap_layout.h"

#include <cstdint>

namespace gr::correntropy::dsp {

/// A count of symbols since the stream began.
using symbol_index = std::int64_t;

/// Symbols that share one set of taps, and the pace of every decision.
inline constexpr int block_symbols = 64;

/// Outputs that are equalized at once: a block, and enough after it to judge the block's last.
inline constexpr int block_outputs = block_symbols + 32;

/// All that turns input into unit-power symbols:
///
///     y(k) = ((taps * (x - dc) scale)(k + slide) + bias) exp(-j (phase + frequency (k - epoch)))
template <class T>
struct model {
    planar_buffer<T> taps;
    /// Moves the taps along the input, so that a one-sided channel can use them all while the delay
    /// stays fixed.
    int slide = 0;
    T dc{};
    float scale = 1;
    T bias{};
    symbol_index epoch = 0;
    double phase = 0;     // radians
    double frequency = 0; // radians a symbol
    float noise = 0.01F;  // error power away from impulses
    int experience = 0;   // symbols that the taps were fitted on

    /// Starts as a unit centre tap.
    explicit model(const tap_layout& layout) : taps(layout.size()) { taps.set(layout.slot(0), 1); }

    double phase_at(symbol_index k) const { return phase + frequency * double(k - epoch); }
};

/// A model that is offered to the tracker.
template <class T>
struct finding {
    model<T> fitted;
    float eye = 0;        // less what fitting gains on its own window
    bool certain = false; // no impostor could have shown this eye
};

} // namespace gr::correntropy::dsp
