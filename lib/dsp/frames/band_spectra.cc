// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frames/band_spectra.h"

namespace gr::correntropy::dsp {
namespace {

constexpr double watched_band = 3; // symbol rates, within what the tuner leaves flat
// The share of a signal's power that its roll-off may put outside one symbol rate.
constexpr double spilled = 0.12;
// The standard deviations that noise all but never reaches: in a box, and in a segment's level.
constexpr double sure_contrast = 4.8;
constexpr double sure_step = 6.5;
// The segments have no taper, so up to this share of the strongest bin shows in the others.
constexpr double leaked = 1.0 / 30;

} // namespace

void band_spectra::powers::add(const powers& more) {
    std::transform(below.begin(), below.end(), more.below.begin(), below.begin(), std::plus());
    segments += more.segments;
}

band_spectra::band_spectra(const baseband& input, double widest_offset)
    : d_input(input), d_widest_offset(widest_offset), d_hop(segment_size / input.sps()),
      d_bins(std::min(int(watched_band * d_hop), segment_size)),
      d_box(std::min(int(std::lround(d_hop)), d_bins)), d_share(widest_offset > 0 ? 1 : 0.5) {}

/// The contrast of a box that is higher than the rest by the mean level.
double band_spectra::sensitivity(std::int64_t segments) const {
    return std::sqrt(d_share * double(segments) * d_box * (d_bins - d_box) / d_bins);
}

double band_spectra::contrast_of(double snr, int segments) const {
    const double outside = std::max(d_bins - d_box, 1) / double(d_box);
    return sensitivity(segments) * snr * (1 - spilled - spilled / outside) /
           (1 + snr / (1 + outside));
}

void band_spectra::take(const tuning& tuned, double start, int segments) {
    d_samples.resize(std::size_t(segments) * segment_size);
    d_input.read(std::llround(start * d_input.sps()), int(d_samples.size()), tuned,
                 d_samples.data());
    d_before.resize(segments + 1);
    for (int n = 0; n < segments; ++n) {
        std::copy_n(&d_samples[std::size_t(n) * segment_size], segment_size, d_transform.samples());
        d_transform.forward();
        double total = 0;
        for (int k = 0; k < d_bins; ++k) {
            const cfloat value = d_transform.spectrum()[(k - d_bins / 2) & (segment_size - 1)];
            total += power(std::complex<double>(value));
            d_before[n + 1].below[k + 1] = d_before[n].below[k + 1] + total;
        }
    }
}

auto band_spectra::sum(int first, int segments) const -> powers {
    powers total{d_before[first + segments].below, segments};
    std::transform(total.below.begin(), total.below.end(), d_before[first].below.begin(),
                   total.below.begin(), std::minus());
    return total;
}

bool band_spectra::steady(const powers& usual) const {
    const double limit = usual.below[d_bins] / double(usual.segments) *
                         (1 + sure_step / std::sqrt(d_share * d_bins));
    const auto loud = [&](const powers& before, const powers& after) {
        return after.below[d_bins] - before.below[d_bins] > limit;
    };
    return std::adjacent_find(d_before.begin(), d_before.end(), loud) == d_before.end();
}

std::pair<double, double> band_spectra::chance(const powers& seen) const {
    const double mean = seen.below[d_bins] * d_box / d_bins;
    return {mean, mean * (d_bins - d_box) / (d_bins * sensitivity(seen.segments)) + 1e-200};
}

double band_spectra::contrast(const powers& seen, double lowest, double highest) const {
    double most = 0;
    for (int k = box_at(lowest); k <= box_at(highest); ++k) {
        most = std::max(most, seen.in(k, d_box));
    }
    const auto [mean, deviation] = chance(seen);
    return (most - mean) / deviation;
}

bool band_spectra::flat(const powers& seen) const {
    const auto [mean, deviation] = chance(seen);
    for (int k = 0; k < boxes(); ++k) {
        if (std::abs(seen.in(k, d_box) - mean) > sure_contrast * deviation) {
            return false;
        }
    }
    return true;
}

auto band_spectra::whitened(const powers& seen, const powers& usual) const -> powers {
    powers even{{}, seen.segments};
    // Bins that hold only leakage rise and fall together, so they must count for little.
    const double floor = leakage(usual) + 1e-200;
    const double scale = double(usual.segments) / double(seen.segments);
    for (int k = 0; k < d_bins; ++k) {
        even.below[k + 1] =
            even.below[k] + (scale * seen.in(k, 1) + floor) / (usual.in(k, 1) + floor);
    }
    return even;
}

double band_spectra::leakage(const powers& seen) const {
    double strongest = 0;
    for (int k = 0; k < d_bins; ++k) {
        strongest = std::max(strongest, seen.in(k, 1));
    }
    return leaked * strongest;
}

bool band_spectra::leaky(const powers& seen) const {
    const double floor = leakage(seen) * d_box;
    for (int k = box_at(-d_widest_offset); k <= box_at(d_widest_offset); ++k) {
        if (seen.in(k, d_box) < floor) {
            return true;
        }
    }
    return false;
}

} // namespace gr::correntropy::dsp
