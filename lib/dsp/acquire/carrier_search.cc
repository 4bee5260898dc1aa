// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/acquire/carrier_search.h"

#include "dsp/simd/array_ops.h"

namespace gr::correntropy::dsp {
namespace {

constexpr float full_turn = 2 * M_PI;
constexpr int highest_harmonic = 64;

/// Leaves only each value's angle, and returns its radius.
buffer<float> take_radii(span<cfloat> values) {
    buffer<float> radii(values.size());
    float* const radius = radii.all().re();
    float* const re = values.re();
    float* const im = values.im();
    for (int k = 0; k < values.size(); ++k) {
        radius[k] = std::sqrt(re[k] * re[k] + im[k] * im[k]) + 1e-9F;
        const float scale = 1 / radius[k];
        re[k] *= scale;
        im[k] *= scale;
    }
    return radii;
}

/// values *= base ^ exponent
void multiply_by_power(span<cfloat> values, buffer<cfloat> base, int exponent) {
    const auto& ops = array_ops<cfloat>::current();
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2 == 1) {
            ops.multiply(values, base.all(), values, values.size());
        }
        if (exponent > 1) {
            ops.multiply(base.all(), base.all(), base.all(), base.size());
        }
    }
}

} // namespace

carrier_search::carrier_search(const alphabet<cfloat>& symbols, float widest_offset)
    : d_symbols(symbols), d_widest_offset(widest_offset) {}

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
    const int count = int(reference.size());
    buffer<cfloat> angles(count);
    for (int k = 0; k < count; ++k) {
        angles.set(k, (points[k % points.size()] + deviation * reference[k]) /
                          std::sqrt(1 + power(deviation)));
    }
    const buffer<float> radii = take_radii(angles.all());
    buffer<cfloat> raised(count);
    array_ops<cfloat>::current().fill(1, raised.all(), count);
    // Noise wipes the higher harmonics out first.
    const int last = std::clamp(std::min(std::max(16, 8 * symbols.symmetry), int(4 / deviation)),
                                symbols.symmetry, highest_harmonic);
    for (int order = symbols.symmetry; order <= last; order += symbols.symmetry) {
        std::array<cfloat, rings + 1> means{};
        std::array<float, rings + 1> counts{};
        multiply_by_power(raised.all(), angles, symbols.symmetry);
        for (int k = 0; k < count; ++k) {
            means[ring_of(radii[k])] += raised[k];
            counts[ring_of(radii[k])] += 1;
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

spectral_line carrier_search::strongest_line(view<cfloat> wiped, int harmonic) {
    const int count = wiped.size();
    // Summing runs of samples first shortens the transform to the band that is searched.
    const float band = std::min(d_widest_offset * float(harmonic), 0.5F);
    const int run = std::clamp(int(0.33F / band), 1, std::max(count / 16, 1));
    const int runs = (count + run - 1) / run;
    int size = 32;
    while (size < 2 * runs) {
        size *= 2;
    }
    fft& transform = d_transforms.try_emplace(size, size).first->second;
    cfloat* const samples = transform.samples();
    std::fill_n(samples + runs, size - runs, 0);
    for (int n = 0; n < runs; ++n) {
        cfloat sum = 0;
        for (int k = n * run; k < std::min(count, (n + 1) * run); ++k) {
            sum += wiped[k];
        }
        samples[n] = sum;
    }
    transform.forward();

    const auto height = [lines = transform.spectrum(), size](int bin) {
        return power(lines[bin & (size - 1)]);
    };
    const int last = std::min(int(std::ceil(band * float(run * size))), size / 2 - 1);
    int peak = 0;
    float highest = height(0);
    for (int bin = -last; bin <= last; ++bin) {
        if (height(bin) > highest) {
            highest = height(bin);
            peak = bin;
        }
    }
    const float below = std::sqrt(height(peak - 1));
    const float above = std::sqrt(height(peak + 1));
    const float bend = 2 * std::sqrt(highest) - below - above;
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
    buffer<cfloat> angles(y.size());
    angles.all().copy_from(y, y.size());
    const buffer<float> radii = take_radii(angles.all());
    buffer<cfloat> wiped(y.size());
    for (int k = 0; k < y.size(); ++k) {
        wiped.set(k, wipe.weights[wipe.ring_of(radii[k])] *
                         (1 / (1 + blind_distrust * excess_variance[k])));
    }
    multiply_by_power(wiped.all(), std::move(angles), wipe.harmonic);
    return strongest_line(wiped.all(), wipe.harmonic);
}

spectral_line carrier_search::trained(view<cfloat> y, view<cfloat> symbols) {
    buffer<cfloat> wiped(y.size());
    array_ops<cfloat>::current().add_conj_product(y, symbols, wiped.all(), y.size());
    return strongest_line(wiped.all(), 1);
}

} // namespace gr::correntropy::dsp
