// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/survey/clock_fit.h"

#include "dsp/survey/band_edges.h"
#include "dsp/survey/spectral_line.h"

#include <algorithm>

namespace gr::correntropy::dsp {
namespace {

// The edges are taken to be smooth over this width, or over this many bins if that is more.
constexpr double smooth_width = 1.0 / 100;
constexpr int fewest_bins = 8; // each side
// No part of the band counts as better than 23 dB, which is all that so few bins can show.
constexpr float least_incoherence = 0.01F;

} // namespace

oscillator fit_clock(const excerpt& y, double rolloff) {
    const double period = 2 * y.step;
    const window_spectrum spectrum(y);
    const signal& bins = spectrum.bins();
    const int edge = int(bins.size()) / 4;
    const int reach = std::min(spectrum.bins_in(rolloff / 2 + 0.03), edge);

    signal products(bins.size());
    std::complex<double> total;
    for (int k = -edge; k <= edge; ++k) {
        bin(products, k) = bin(bins, k + edge) * std::conj(bin(bins, k - edge));
        total += std::abs(k) <= reach ? bin(products, k) : 0;
    }
    const int smoothing = std::max(spectrum.bins_in(smooth_width / 2), fewest_bins);
    const signal shared = smoothed(products, smoothing);
    const std::vector<float> levels = smoothed(powers(bins), smoothing);

    // The maximum-likelihood weight of each bin, from the coherence of the two edges there.
    const auto level = [&levels](int k) { return bin(levels, k) + 1e-9F; };
    std::vector<float> weights(bins.size());
    for (int k = -reach; k <= reach; ++k) {
        const float coherence = power(bin(shared, k)) / (level(k + edge) * level(k - edge));
        const float by_chance = 1 / float(2 * smoothing + 1);
        bin(weights, k) = std::sqrt(std::max(coherence - by_chance, 0.0F)) /
                          std::max(1 - coherence, least_incoherence);
    }
    weights = smoothed(weights, smoothing);
    excerpt line = spectrum.band(reach, [&](int k) {
        return bin(bins, k + edge) * phasor(-cycles_of(bin(shared, k))) *
               std::sqrt(std::abs(bin(weights, k)) / level(k + edge));
    });
    const excerpt lower = spectrum.band(reach, [&](int k) {
        return bin(bins, k - edge) * std::sqrt(std::abs(bin(weights, k)) / level(k - edge));
    });
    for (int k = 0; k < line.size(); ++k) {
        line.samples[k] *= std::conj(lower.samples[k]);
    }
    const double drift = strongest_line(line, 0.5 / y.duration()).wave.frequency;
    return oscillator{y.start, 0, 1 / period} + oscillator{y.middle(), cycles_of(total), drift};
}

} // namespace gr::correntropy::dsp
