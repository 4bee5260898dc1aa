// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/excerpt.h"

namespace gr::correntropy::dsp {

/// The least power of two that is no smaller.
int power_of_two(double least);

/// The unscaled transform of `x` padded with zeros to `size`, a power of two.
signal dft(const signal& x, int size);
/// The inverse, also unscaled.
signal inverse_dft(const signal& spectrum);

/// Bin `index` of a spectrum, which may be negative.
template <class Spectrum>
auto& bin(Spectrum& spectrum, int index) {
    return spectrum[index & (spectrum.size() - 1)];
}

/// Fades each end in and out over `share` of the length; 0.5 is the Hann window.
void taper(signal& x, double share);

/// The periodic Hann window, which spreads a bin over its two neighbours and no further.
signal hann(int size);

/// The Kaiser window, for `x` from -1 to 1.
double kaiser(double x, double beta);

/// The mean of the values up to `reach` either side of each, round the circle.
template <class Value>
std::vector<Value> smoothed(const std::vector<Value>& values, int reach) {
    std::vector<Value> means(values.size());
    wide<Value> total = 0;
    for (int k = -reach; k < reach; ++k) {
        total += bin(values, k);
    }
    for (int k = 0; k < int(values.size()); ++k) {
        total += bin(values, k + reach);
        means[k] = Value(total / (2.0 * reach + 1));
        total -= bin(values, k - reach);
    }
    return means;
}

std::vector<float> powers(const signal& values);

/// The mean of exponentially distributed values, from their median so that lines do not count.
float noise_floor(std::vector<float> values);

/// Where the parabola through three heights peaks, from -1/2 to 1/2 about the middle one.
double peak_offset(double before, double at, double after);

} // namespace gr::correntropy::dsp
