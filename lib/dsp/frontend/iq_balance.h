// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/oscillator.h"

#include <array>
#include <cstdint>

namespace gr::correntropy::dsp {

/// Takes out the mirror image that unequal I and Q paths add.
///
/// Noise and most signals have no correlation between a frequency and its negative, so what there
/// is measures the image. Bands that hold a signal which does have it, such as BPSK at 0 Hz, are
/// left out. Until the image is significant, the samples are left alone.
class iq_balance {
public:
    void correct(cfloat* samples, int count);
    /// The multiple of the conjugate that is being added.
    cfloat share() const { return d_share; }

private:
    static constexpr int segment = 32; // samples
    /// The window spreads DC over the bands before this.
    static constexpr int first_band = 2;

    /// Means for a frequency and its negative, as shares of their joint power.
    struct band {
        std::complex<double> image;
        double image_power = 0;
        double variance = 0; // of one reading of the image
    };

    void measure(const cfloat* samples, int segments);
    void conclude();

    std::int64_t d_calls = 0;
    double d_readings = 0;
    std::array<band, segment / 2> d_bands{};
    cfloat d_share;
};

} // namespace gr::correntropy::dsp
