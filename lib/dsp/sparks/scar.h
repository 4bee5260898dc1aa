// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

namespace gr::correntropy::dsp {

/// What removal is expected to have left in a few samples of the stream.
struct scar {
    double first;
    double length;
    float energy;
    bool is_noise = false; // white, and not one error that lies in the signal's band
};

/// The mean powers of a few samples that have been repaired, and of their prediction errors.
struct cell_powers {
    static constexpr int length = 16;

    float samples;
    float errors;
    int alike = 1; // cells in a row that have these powers
};

} // namespace gr::correntropy::dsp
