// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frontend/iq_balance.h"

#include "dsp/frontend/fourier.h"

namespace gr::correntropy::dsp {
namespace {

constexpr double longest_memory = 1024; // readings
constexpr double fewest_readings = 2;
constexpr int fewest_segments = 8;
// After this many readings, one call in `duty` is enough.
constexpr double eager_readings = 64;
constexpr int duty = 32;
// A balanced input passes this once in about 1e5 tests.
constexpr double significance = 12;
// The Hann window gives about twice as many bands as are independent.
constexpr double redundancy = 2;
// 3 dB or 20 degrees. More than that is no fault of the radio.
constexpr double strongest_image = 0.18;

} // namespace

void iq_balance::correct(cfloat* samples, int count) {
    if (count >= fewest_segments * segment &&
        (d_readings < eager_readings || ++d_calls % duty == 0)) {
        measure(samples, count / segment);
    }
    if (d_share != cfloat{}) {
        stream_ops::add_mirror(samples, count, d_share, samples);
    }
}

void iq_balance::measure(const cfloat* samples, int segments) {
    static const signal window = hann(segment);
    std::array<std::complex<double>, segment / 2> products{};
    std::array<double, segment> levels{};
    signal part(segment);
    for (int n = 0; n < segments; ++n, samples += segment) {
        std::transform(window.begin(), window.end(), samples, part.begin(), std::multiplies());
        const signal spectrum = dft(part, segment);
        for (int k = first_band; k < segment / 2; ++k) {
            const std::complex<double> upper = bin(spectrum, k);
            const std::complex<double> lower = bin(spectrum, -k);
            products[k] += upper * lower;
            bin(levels, k) += power(upper);
            bin(levels, -k) += power(lower);
        }
    }
    if (std::count(levels.begin(), levels.end(), 0.0) > 2 * first_band) {
        return; // silence
    }
    d_readings = std::min(d_readings + 1, longest_memory);
    for (int k = first_band; k < segment / 2; ++k) {
        const double joint = bin(levels, k) + bin(levels, -k);
        const double variance = bin(levels, k) / joint * bin(levels, -k) / joint / segments;
        band& means = d_bands[k];
        means.image += (products[k] / joint - means.image) / d_readings;
        means.image_power += (power(products[k] / joint) - means.image_power) / d_readings;
        means.variance += (variance - means.variance) / d_readings;
    }
    conclude();
}

void iq_balance::conclude() {
    std::complex<double> sum;
    double weight = 1e-30;
    for (int k = first_band; k < segment / 2; ++k) {
        const band& means = d_bands[k];
        if (means.image_power - means.variance < power(strongest_image)) {
            sum += means.image / (means.variance + 1e-12);
            weight += 1 / (means.variance + 1e-12);
        }
    }
    const std::complex<double> image = sum / weight;
    const double strength = power(image) * weight * d_readings / redundancy;
    const double needed = d_share == cfloat{} ? significance : significance / 4;
    // The reading is s / (1 + |s|^2) for an image of s.
    d_share = d_readings >= fewest_readings && strength > needed
                  ? cfloat(-image * (1 + power(image)))
                  : 0;
}

} // namespace gr::correntropy::dsp
