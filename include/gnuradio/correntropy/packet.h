// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace gr::correntropy {

/// The unknown symbols of one frame.
struct packet {
    std::vector<std::complex<float>> symbols;
    /// Their soft bits, log P(1) / P(0), as many for each.
    std::vector<float> bits;
    /// The output item on which the frame begins.
    std::int64_t place = 0;
    /// The power of its filtered samples, and its modulation error ratio, in dB.
    double level = 0;
    double mer = 0;
    /// Of its carrier from the nominal frequency: in the unit of auto_receiver's rates, or for
    /// auto_equalizer in cycles a symbol.
    double offset = 0;
};

} // namespace gr::correntropy
