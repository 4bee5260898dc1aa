// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/survey/tone_search.h"

#include "dsp/frontend/fourier.h"
#include "dsp/survey/spectral_line.h"

#include <algorithm>
#include <numeric>

namespace gr::correntropy::dsp {
namespace {

constexpr double false_tones = 1e-4;
// Noise passes this once in 50 times. A false one costs no more than a missed one.
constexpr double known_tone_strength = 4;
constexpr int tone_floor_bins = 128;
// A steady tone shows at least half its amplitude in each of this many parts of the window.
constexpr int parts = 6;

/// Hann-weighted, so that other tones do not leak in.
cfloat amplitude_of(const excerpt& x, const oscillator& wave) {
    signal still = x.mixed_down(wave).samples;
    taper(still, 0.5);
    return cfloat(sum_of(still) * (2.0 / x.size()));
}

std::vector<float> periodogram(excerpt x) {
    x.normalise();
    taper(x.samples, 0.5);
    return powers(dft(x.samples, power_of_two(x.size())));
}

/// The higher of the floors on the two sides, so that the edge of a band is no line.
float floor_near(const std::vector<float>& heights, int index) {
    float highest = 0;
    for (const int way : {-1, 1}) {
        std::vector<float> side(tone_floor_bins / 2);
        for (int k = 0; k < tone_floor_bins / 2; ++k) {
            side[k] = bin(heights, index + way * k);
        }
        highest = std::max(highest, noise_floor(std::move(side)));
    }
    return highest;
}

bool steady(const excerpt& x, const tone& found) {
    const int run = (x.size() + parts - 1) / parts;
    const signal sums = x.mixed_down(found.wave).summed(run).samples;
    return std::all_of(sums.begin(), sums.end(), [&](cfloat sum) {
        return (std::complex<double>(sum) / std::complex<double>(found.amplitude)).real() >
               run / 2.0;
    });
}

} // namespace

cfloat remove_known_tone(excerpt& x, const oscillator& wave) {
    const std::vector<float> heights = periodogram(x.mixed_down(wave));
    if (heights[0] < known_tone_strength * floor_near(heights, 0)) {
        return 0;
    }
    const tone found{wave, amplitude_of(x, wave)};
    x.add(-found.amplitude, found.wave);
    return found.amplitude;
}

std::vector<tone> find_tones(excerpt& x, double band, int most) {
    std::vector<tone> tones;
    std::vector<int> passing; // bins
    for (int round = 0; round < most; ++round) {
        const std::vector<float> heights = periodogram(x);
        const double resolution = 1 / (x.step * double(heights.size()));
        const int reach = int(band / resolution);
        const double needed = std::log(2 * reach / false_tones);
        const std::vector<float> around = smoothed(heights, tone_floor_bins / 2);
        std::optional<int> top;
        for (int k = -reach; k <= reach; ++k) {
            // The first test is only a cheap sieve for the second.
            const float height = bin(heights, k);
            const auto near = [k](int other) { return std::abs(k - other) < tone_floor_bins / 4; };
            if (height > (top ? bin(heights, *top) : 0) && height > needed / 2 * bin(around, k) &&
                height > needed * floor_near(heights, k) &&
                std::none_of(passing.begin(), passing.end(), near)) {
                top = k;
            }
        }
        if (!top) {
            break;
        }
        tone found{{x.middle(), 0, *top * resolution}, {}};
        found.wave = found.wave + strongest_line(x.mixed_down(found.wave), resolution).wave;
        found.amplitude = amplitude_of(x, found.wave);
        if (steady(x, found)) {
            tones.push_back(found);
            x.add(-found.amplitude, found.wave);
        } else {
            passing.push_back(*top);
        }
    }
    return tones;
}

} // namespace gr::correntropy::dsp
