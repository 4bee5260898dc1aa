// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frames/noise_gate.h"

namespace gr::correntropy::dsp {
namespace {

constexpr double watched_band = 3; // symbol rates, within what the tuner leaves flat
constexpr double longest_stretch = 384;
// The share of a signal's power that its roll-off may put outside one symbol rate.
constexpr double spilled = 0.12;
// In standard deviations: by which the weakest frame clears the threshold, and what noise all but
// never reaches in a box, or in a segment's level.
constexpr double gate_margin = 2.5;
constexpr float sure_contrast = 4.5F;
constexpr double sure_step = 6.5;

double mean_power_of(const frame_layout& layout, symbol_range range) {
    double total = 0;
    for (symbol_index k = range.first; k < range.end; ++k) {
        total += usable(layout.at(k)) ? power(layout.at(k) - layout.set().centre) : 1;
    }
    return total / range.size();
}

} // namespace

noise_gate::noise_gate(const link_samples& samples, const frame_layout& layout, double least_snr)
    : d_input(samples.input()), d_hop(size / d_input.sps()),
      d_bins(std::min(int(watched_band * d_hop), size)), d_box(int(std::lround(d_hop))),
      d_share(samples.widest_offset() > 0 ? 1 : 0.5) {
    const auto stretch_of = [&](symbol_range range) {
        const auto segments = int(std::lround(range.size() * samples.period() / d_hop));
        return stretch{double(range.first) * samples.period(), std::max(segments, 1)};
    };
    const int length = std::min(layout.size(), int(longest_stretch / samples.period()));
    const symbol_range watched = symbol_range{0, length}.moved(
        std::min<symbol_index>(layout.anchor().first, layout.size() - length));
    d_frame = stretch_of(watched);
    d_anchor = stretch_of(layout.anchor());

    const double snr =
        least_snr * (1 - 0.5 / d_frame.segments) *
        std::min(mean_power_of(layout, watched) / mean_power_of(layout, layout.anchor()), 1.0);
    const double outside = std::max(d_bins - d_box, 1) / double(d_box);
    const double contrast = snr * (1 - spilled - spilled / outside) / (1 + snr / (1 + outside));
    d_threshold = float(contrast * sensitivity(d_frame.segments) - gate_margin);
    // Input that is on the symbol clock has been filtered, and several beams share a frame's power.
    d_useful = samples.clock_doubt() > 0 && samples.beams() == 1 && d_threshold > 0 &&
               boxes() + 1 >= 2 * samples.widest_offset() * d_hop;
}

/// The standard deviations by which a box stands out if it is higher by the mean level.
double noise_gate::sensitivity(int segments) const {
    return std::sqrt(d_share * segments * d_box * std::max(d_bins - d_box, 0) / d_bins);
}

void noise_gate::add_up_spectra(const signal& samples) {
    const int segments = int(samples.size()) / size;
    const int row = d_bins + 1;
    d_sums.resize(std::size_t(segments + 1) * row);
    for (int n = 0; n < segments; ++n) {
        std::copy_n(&samples[std::size_t(n) * size], size, d_transform.samples());
        d_transform.forward();
        double sum = 0;
        for (int k = 0; k < d_bins; ++k) {
            const cfloat value = d_transform.spectrum()[(k - d_bins / 2) & (size - 1)];
            sum += power(std::complex<double>(value));
            d_sums[(n + 1) * row + k + 1] = d_sums[n * row + k + 1] + sum;
        }
    }
}

bool noise_gate::steady(int segments) const {
    const double limit =
        sums_before(segments)[d_bins] / segments * (1 + sure_step / std::sqrt(d_share * d_bins));
    for (int n = 0; n < segments; ++n) {
        if (sums_before(n + 1)[d_bins] - sums_before(n)[d_bins] > limit) {
            return false;
        }
    }
    return true;
}

/// How far each box stands above the rest of the band, in standard deviations.
void noise_gate::contrasts(const stretch& part, int start, float* out) const {
    const int first = start + int(std::lround((part.start - d_frame.start) / d_hop));
    const double* const before = sums_before(first);
    const double* const after = sums_before(first + part.segments);
    const double usual = (after[d_bins] - before[d_bins]) * d_box / d_bins + 1e-200;
    const double scale = sensitivity(part.segments) * d_bins / ((d_bins - d_box) * usual);
    for (int k = 0; k < boxes(); ++k) {
        const double box = (after[k + d_box] - after[k]) - (before[k + d_box] - before[k]);
        out[k] = float((box - usual) * scale);
    }
}

void noise_gate::examine(const tuning& tuned, interval starts) {
    d_white.clear();
    if (!d_useful) {
        return;
    }
    const int count = int(std::lround(starts.length() / d_hop)) + 1;
    const int segments = count + d_frame.segments;
    signal samples(std::size_t(segments) * size);
    d_input.read(std::llround((starts.start + d_frame.start) * d_input.sps()), int(samples.size()),
                 tuned, samples.data());
    add_up_spectra(samples);
    if (!steady(segments)) {
        return;
    }
    d_first = starts.start;
    d_contrasts.resize(std::size_t(count) * boxes());
    for (int start = 0; start < count; ++start) {
        float* const row = &d_contrasts[std::size_t(start) * boxes()];
        const auto flat_over = [&](const stretch& part) {
            contrasts(part, start, row);
            return std::count_if(row, row + boxes(), [](float contrast) {
                       return std::abs(contrast) > sure_contrast;
                   }) == 0;
        };
        // A burst that is cut short shows only over its anchor.
        d_white.push_back(flat_over(d_anchor) && flat_over(d_frame));
    }
}

bool noise_gate::select(double lowest, double highest) {
    d_open.resize(d_white.size());
    for (std::size_t start = 0; start < d_open.size(); ++start) {
        const auto box_at = [&](double offset) {
            const auto box = int(std::lround(offset * d_hop + (boxes() - 1) / 2.0));
            return &d_contrasts[start * boxes() + std::clamp(box, 0, boxes() - 1)];
        };
        d_open[start] =
            !d_white[start] || *std::max_element(box_at(lowest), box_at(highest) + 1) > d_threshold;
    }
    return d_open.empty() || std::find(d_open.begin(), d_open.end(), true) != d_open.end();
}

bool noise_gate::open_at(double start) const {
    const auto index = std::size_t(std::lround((start - d_first) / d_hop));
    return index >= d_open.size() || d_open[index];
}

} // namespace gr::correntropy::dsp
