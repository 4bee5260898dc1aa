// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/array/beamformer.h"

namespace gr::correntropy::dsp {

/// Measures each input's Es/N0 now and then, with any jammer counted as noise.
class input_meter {
public:
    /// The symbols that a measurement needs, and the most that it takes.
    static constexpr int fewest_symbols = 128;
    static constexpr int most_symbols = 512;

    input_meter(const beamformer& array, double rolloff);

    bool due(double time) const { return d_array.several() && time >= d_next; }
    /// `sent` holds decisions as they left the transmitter, two samples a symbol.
    void measure(const excerpt& sent, double frequency);
    /// In dB.
    const std::vector<double>& snrs() const { return d_snrs; }

private:
    const beamformer& d_array;
    double d_rolloff;
    std::vector<resampler> d_matched;
    std::vector<double> d_snrs;
    double d_next = 0;
};

/// Each one's share of their sum.
std::vector<double> shares_of(const std::vector<double>& snrs_db);

} // namespace gr::correntropy::dsp
