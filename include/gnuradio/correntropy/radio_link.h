// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

namespace gr::correntropy {

/// What radio_channel simulates. Rates and frequencies are in any one unit.
struct radio_link {
    double sample_rate = 4;
    double symbol_rate = 1;
    double frequency = 0;
    double rolloff = 0.35;
    /// The true symbol rate over the nominal one, less 1.
    double clock_error = 0;
    /// The carrier's change in one unit of time.
    double sweep = 0;
    /// Of each path, in symbols.
    std::vector<double> delays{0};
    std::vector<std::complex<float>> gains{1};
    /// Twice the deviation of each path's Gaussian spectrum, as in the Watterson model. With 0 the
    /// paths hold still; otherwise each has Rayleigh fading, and its gain is the RMS.
    double doppler_spread = 0;
    /// "plain", "oqpsk" (Q is half a symbol late) or "pi4qpsk" (symbol k is turned by k pi/4).
    std::string keying = "plain";
    std::uint64_t seed = 0;
};

} // namespace gr::correntropy
