// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frames/noise_gate.h"

namespace gr::correntropy::dsp {
namespace {

constexpr double longest_stretch = 384;
// The weakest frame clears the threshold by this many standard deviations.
constexpr double gate_margin = 2.5;

double mean_power_of(const frame_layout& layout, symbol_range range) {
    double total = 0;
    for (symbol_index k = range.first; k < range.end; ++k) {
        total += usable(layout.at(k)) ? power(layout.at(k) - layout.set().centre) : 1;
    }
    return total / range.size();
}

} // namespace

noise_gate::noise_gate(const link_samples& samples, const frame_layout& layout, double least_snr)
    : d_spectra(samples.input(), samples.widest_offset()) {
    const auto stretch_of = [&](symbol_range range) {
        const auto segments = int(std::lround(range.size() * samples.period() / d_spectra.hop()));
        return stretch{double(range.first) * samples.period(), std::max(segments, 1)};
    };
    const int length = std::min(layout.size(), int(longest_stretch / samples.period()));
    const symbol_range watched = symbol_range{0, length}.moved(
        std::min<symbol_index>(layout.anchor().first, layout.size() - length));
    d_frame = stretch_of(watched);
    d_anchor = stretch_of(layout.anchor());

    // The segments may miss a little of the frame, and its anchor may be its strongest part.
    const double snr =
        least_snr * (1 - 0.5 / d_frame.segments) *
        std::min(mean_power_of(layout, watched) / mean_power_of(layout, layout.anchor()), 1.0);
    d_threshold = d_spectra.contrast_of(snr, d_frame.segments) - gate_margin;
    // Input that is on the symbol clock has been filtered, and several beams share a frame's power.
    d_useful = samples.clock_doubt() > 0 && samples.beams() == 1 && d_spectra.wide_enough() &&
               d_threshold > 0;
}

void noise_gate::examine(const tuning& tuned, interval starts) {
    d_quiet.clear();
    if (!d_useful) {
        return;
    }
    const int count = int(std::lround(starts.length() / d_spectra.hop())) + 1;
    d_spectra.take(tuned, starts.start + d_frame.start, count + d_frame.segments);
    if (!d_spectra.steady(d_spectra.sum(0, count + d_frame.segments))) {
        return;
    }
    d_first = starts.start;
    const auto to_anchor = int(std::lround((d_anchor.start - d_frame.start) / d_spectra.hop()));
    for (int start = 0; start < count; ++start) {
        auto& frame = d_quiet.emplace_back(d_spectra.sum(start, d_frame.segments));
        // A burst that is cut short shows only over its anchor.
        if (!d_spectra.flat(*frame) ||
            !d_spectra.flat(d_spectra.sum(start + to_anchor, d_anchor.segments))) {
            frame.reset();
        }
    }
}

bool noise_gate::opens(std::size_t start, double offset, double doubt) const {
    return start >= d_quiet.size() || !d_quiet[start] ||
           d_spectra.contrast(*d_quiet[start], offset - doubt, offset + doubt) > d_threshold;
}

bool noise_gate::open(double offset, double doubt) const {
    for (std::size_t start = 0; start < d_quiet.size(); ++start) {
        if (opens(start, offset, doubt)) {
            return true;
        }
    }
    return d_quiet.empty();
}

bool noise_gate::open_at(double start, double offset, double doubt) const {
    return opens(std::lround((start - d_first) / d_spectra.hop()), offset, doubt);
}

} // namespace gr::correntropy::dsp
