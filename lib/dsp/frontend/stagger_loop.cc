// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frontend/stagger_loop.h"

#include <algorithm>

namespace gr::correntropy::dsp {
namespace {

constexpr int run = 16; // symbols between corrections
// The loop averages until its line is this strong, which costs at most 0.2 dB in jitter.
constexpr double wanted_line_snr = 90;
constexpr double shortest_average = 64;
constexpr double longest_average = 2048;
constexpr double clipping = 0.4; // of the RMS

} // namespace

stagger_loop::stagger_loop(double rolloff, double line_snr)
    : d_least_slope(rolloff / 16),
      d_bandwidth(1 / std::clamp(wanted_line_snr / line_snr, shortest_average, longest_average)) {}

void stagger_loop::destagger(cfloat* y, std::int64_t first, int symbols, int idle,
                             const std::vector<cfloat*>& others) {
    for (int k = 0; k < symbols; k += run) {
        const int count = 2 * std::min(run, symbols - k);
        const double half_turns = double((first + k) & 1) / 2;
        const stream_ops::chirp back{-d_phase - half_turns, -0.25 - d_frequency / 2};
        stream_ops::mix(y + 2 * k, count, back, y + 2 * k);
        for (cfloat* const other : others) {
            stream_ops::mix(other + 2 * k, count, back, other + 2 * k);
        }
        d_phase = wrapped(d_phase + d_frequency * run);
        if (k >= idle) {
            const double error = phase_error(y + 2 * k, count) / two_pi;
            d_phase += M_SQRT2 * d_bandwidth * run * error;
            d_frequency += power(d_bandwidth) * run * error;
        }
    }
}

/// Clipping the real part makes this a decision-directed detector while the eye is open. With the
/// eye closed it is a squaring one, which no echo deceives.
double stagger_loop::phase_error(const cfloat* y, int count) {
    double energy = 1e-300;
    for (int n = 0; n < count; ++n) {
        energy += power(y[n]);
    }
    d_runs = std::min(d_runs + 1, 4 / (d_bandwidth * run));
    // Quick, so that a sudden signal or impulse can't kick the loop.
    d_level =
        std::max(d_level + (energy / count - d_level) / std::min(d_runs, 8.0), energy / count / 2);
    const auto limit = float(clipping * std::sqrt(d_level));
    float error = 0;
    float slope = 0;
    for (int n = 0; n < count; ++n) {
        const float clipped = std::clamp(y[n].real(), -limit, limit);
        error += clipped * y[n].imag();
        slope += clipped * y[n].real() - (clipped == y[n].real() ? power(y[n].imag()) : 0);
    }
    const double scale = 1 / (d_level * count);
    d_slope += (slope * scale - d_slope) / (d_runs + 1);
    return error * scale / std::max(d_slope, d_least_slope);
}

} // namespace gr::correntropy::dsp
