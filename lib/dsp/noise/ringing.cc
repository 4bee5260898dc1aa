// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/noise/ringing.h"

namespace gr::correntropy::dsp {
namespace {

// Both take the time in cycles of the cutoff.

/// A linear-phase low-pass under a Blackman window.
double windowed_sinc(double time) {
    const double angle = 2 * M_PI * (time - filter_response::duration / 2.0);
    const double turn = angle / filter_response::duration;
    return (angle == 0 ? 1 : std::sin(angle) / angle) *
           (0.42 + 0.5 * std::cos(turn) + 0.08 * std::cos(2 * turn));
}

double butterworth(double time) {
    constexpr int order = 6;
    const auto pole = [](int n) {
        return std::polar(1.0, M_PI * (2 * n + order + 1) / (2 * order));
    };
    std::complex<double> sum;
    for (int n = 0; n < order; ++n) {
        std::complex<double> term = std::exp(2 * M_PI * time * pole(n));
        for (int other = 0; other < order; ++other) {
            term /= other == n ? 1 : pole(n) - pole(other);
        }
        sum += term;
    }
    return sum.real();
}

filter_response::table tabulated(double (*response)(double)) {
    constexpr double step = double(filter_response::duration) / filter_response::steps;
    filter_response::table values{};
    double energy = 0;
    for (int n = 0; n <= filter_response::steps; ++n) {
        values[n] = float(response(n * step));
        energy += power(values[n]) * step;
    }
    for (float& value : values) {
        value /= float(std::sqrt(energy));
    }
    return values;
}

} // namespace

filter_response::filter_response(const std::string& kind, double bandwidth)
    : d_bandwidth(bandwidth) {
    static const table digital = tabulated(windowed_sinc);
    static const table analogue = tabulated(butterworth);
    d_table = kind == "analogue" ? &analogue : &digital;
}

float filter_response::at(double time) const {
    const double place = time * d_bandwidth * steps / duration;
    const auto index = std::size_t(place);
    const table& values = *d_table;
    const double value =
        values[index] + (place - double(index)) * (values[index + 1] - values[index]);
    return float(value * std::sqrt(d_bandwidth));
}

} // namespace gr::correntropy::dsp
