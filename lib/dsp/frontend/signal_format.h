// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/sample.h"

#include <algorithm>
#include <string>
#include <vector>

namespace gr::correntropy::dsp {

enum class keying {
    plain,
    quarter_turn,  // pi/4-QPSK
    offset,        // OQPSK
    minimum_shift, // MSK and GMSK: as OQPSK, with two bits taken as one symbol
};

/// What the front end is told of the signal.
struct signal_format {
    /// The limits of what is searched for.
    static constexpr double widest_offset = 0.5;
    static constexpr double widest_clock_error = 0.0055;
    static constexpr double fastest_sweep = 1e-4;

    std::vector<cfloat> points; // in the order of their labels
    keying kind = keying::plain;
    double rolloff = 0.35;
    bool has_carrier = true; // false for real baseband

    int bits_per_symbol() const {
        return int(std::ceil(std::log2(std::max<std::size_t>(points.size(), 2))));
    }
    bool staggered() const { return kind == keying::offset || kind == keying::minimum_shift; }
    /// Half the rate that the user gave, which for MSK is that of the bits.
    double capture_range() const { return kind == keying::minimum_shift ? 1 : widest_offset; }
    /// Cycles by which each symbol is turned from the last.
    double turn() const { return kind == keying::quarter_turn ? 0.125 : 0; }
};

/// The constellation names, and those of the other keyings.
std::vector<std::string> format_names();
signal_format format_named(const std::string& name);

} // namespace gr::correntropy::dsp
