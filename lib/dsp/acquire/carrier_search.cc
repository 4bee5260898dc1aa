// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/acquire/carrier_search.h"

#include <unsupported/Eigen/FFT>

namespace gr::correntropy::dsp {
namespace {

constexpr float full_turn = 2 * M_PI;
constexpr int highest_harmonic = 64;

cfloat raised(cfloat base, int exponent) {
    cfloat result = 1;
    for (; exponent > 0; exponent /= 2, base *= base) {
        result = exponent % 2 == 1 ? result * base : result;
    }
    return result;
}

} // namespace

// Eigen's FFT, because GNU Radio's times its plans: that stalls a stream, and the rounding would
// differ from run to run.
struct carrier_search::transform {
    Eigen::FFT<float> fft;
    std::vector<cfloat> samples;
    std::vector<cfloat> spectrum;
};

carrier_search::carrier_search(const alphabet<cfloat>& symbols, float widest_offset)
    : d_symbols(symbols), d_widest_offset(widest_offset),
      d_transform(std::make_unique<transform>()) {}

/// The wiper for the nearest level of noise that leaves a line at all. Each is made when first
/// needed.
auto carrier_search::wiper_for(float noise) -> const wiper& {
    constexpr float ratio = 1.5F;
    constexpr float noisiest = 0.9F;
    // The first is as noisy as symbols can be for hard decisions.
    float deviation = std::clamp(0.3F * d_symbols.points.spacing(), 0.07F, 0.4F);
    for (std::size_t n = 0;; ++n, deviation *= ratio) {
        if (n == d_wipers.size()) {
            d_wipers.emplace_back(d_symbols, deviation);
        }
        // A ring with no line in it has a strength of about 1.
        if (n > 0 && d_wipers[n].strength < 2 * rings) {
            return d_wipers[n - 1];
        }
        if (noise < ratio * power(deviation) || deviation * ratio > noisiest) {
            return d_wipers[n];
        }
    }
}

carrier_search::wiper::wiper(const alphabet<cfloat>& symbols, float deviation)
    : rings_per_unit(
          rings * std::sqrt(1 + power(deviation)) /
          (symbols.points.peak() + std::max(2 * deviation, 0.3F * symbols.points.peak()))) {
    const std::vector<cfloat>& points = symbols.points.points();
    static const std::vector<cfloat> reference = reference_noise<cfloat>(8192);
    std::vector<cfloat> noisy = reference;
    for (std::size_t k = 0; k < noisy.size(); ++k) {
        noisy[k] =
            (points[k % points.size()] + deviation * noisy[k]) / std::sqrt(1 + power(deviation));
    }
    // Noise wipes the higher harmonics out first.
    const int last = std::clamp(std::min(std::max(16, 8 * symbols.symmetry), int(4 / deviation)),
                                symbols.symmetry, highest_harmonic);
    for (int order = symbols.symmetry; order <= last; order += symbols.symmetry) {
        std::array<cfloat, rings + 1> means{};
        std::array<float, rings + 1> counts{};
        for (const cfloat y : noisy) {
            const float radius = std::sqrt(power(y)) + 1e-9F;
            means[ring_of(radius)] += raised(y / radius, order);
            counts[ring_of(radius)] += 1;
        }
        float line = 0;
        for (int ring = 0; ring < rings; ++ring) {
            means[ring] = std::conj(means[ring]) / (counts[ring] + 4);
            line += counts[ring] * power(means[ring]);
        }
        means[rings] = 0;
        if (line > strength) {
            strength = line;
            harmonic = order;
            weights = means;
        }
    }
}

carrier_search::~carrier_search() = default;

template <class Sample>
spectral_line carrier_search::strongest_line(int count, int harmonic, Sample sample) {
    // Summing runs of samples first shortens the transform to the band that is searched.
    const float band = std::min(d_widest_offset * float(harmonic), 0.5F);
    const int run = std::clamp(int(0.33F / band), 1, std::max(count / 16, 1));
    const int runs = (count + run - 1) / run;
    int size = 32;
    while (size < 2 * runs) {
        size *= 2;
    }
    auto& [fft, samples, spectrum] = *d_transform;
    samples.assign(size, 0);
    spectrum.resize(size);
    for (int n = 0; n < runs; ++n) {
        for (int k = n * run; k < std::min(count, (n + 1) * run); ++k) {
            samples[n] += sample(k);
        }
    }
    fft.fwd(spectrum.data(), samples.data(), size);

    const auto height = [&lines = spectrum, size](int bin) {
        return power(lines[(bin + size) % size]);
    };
    const int last = std::min(int(std::ceil(band * float(run * size))), size / 2 - 1);
    int peak = 0;
    for (int bin = -last; bin <= last; ++bin) {
        peak = height(bin) > height(peak) ? bin : peak;
    }
    const float below = std::sqrt(height(peak - 1));
    const float above = std::sqrt(height(peak + 1));
    const float bend = 2 * std::sqrt(height(peak)) - below - above;
    const float nudge = bend > 0 ? std::clamp((above - below) / (2 * bend), -0.5F, 0.5F) : 0;
    const float frequency = full_turn * (float(peak) + nudge) / float(run * size);

    const cfloat step = std::polar(1.0F, -frequency * float(run));
    cfloat turn = std::polar(1.0F, frequency * float(count - run) / 2);
    cfloat line = 0;
    float energy = 1e-20F;
    for (int n = 0; n < runs; ++n, turn *= step) {
        energy += power(samples[n]);
        line += samples[n] * turn;
    }
    return {std::arg(line) / float(harmonic), frequency / float(harmonic), harmonic,
            power(line) / energy};
}

spectral_line carrier_search::blind(view<cfloat> y, view<float> excess_variance, float noise) {
    const wiper& wipe = wiper_for(noise);
    return strongest_line(y.size(), wipe.harmonic, [&](int k) {
        const float radius = std::sqrt(power(y[k])) + 1e-9F;
        return raised(y[k] * (1 / radius), wipe.harmonic) * wipe.weights[wipe.ring_of(radius)] *
               (1 / (1 + blind_distrust * excess_variance[k]));
    });
}

spectral_line carrier_search::trained(view<cfloat> y, view<cfloat> symbols) {
    return strongest_line(y.size(), 1, [&](int k) { return y[k] * std::conj(symbols[k]); });
}

} // namespace gr::correntropy::dsp
