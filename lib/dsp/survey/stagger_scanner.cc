// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/survey/stagger_scanner.h"

#include "dsp/survey/band_edges.h"
#include "dsp/survey/spectral_line.h"

#include <algorithm>

namespace gr::correntropy::dsp {
namespace {

// The spectrum is levelled over this width, so that tones and neighbours count for little.
constexpr double whitening_width = 1.0 / 32;
constexpr double shortest_burst = 96;
constexpr double narrowest_side = 0.15;
constexpr double beyond_doubt = 1e-8; // the chance of such a line in noise

/// Whether the `side` bins beyond `edge` are weaker than as many within it. Noise passes this once
/// in 40 times, and a signal long before its lines show, so it spares most searches for them.
bool falls_away(const std::vector<float>& heights, int edge, int side) {
    double within = 0;
    double beyond = 0;
    for (int k = 0; k != side; k += side > 0 ? 1 : -1) {
        within += bin(heights, edge - k);
        beyond += bin(heights, edge + k);
    }
    return within > beyond * std::exp(2 * std::sqrt(2.0 / std::abs(side)));
}

/// Whether two squared edges waver alike, as they do if the signal is not staggered.
bool waver_alike(excerpt upper, const excerpt& lower) {
    for (int k = 0; k < upper.size(); ++k) {
        upper.samples[k] *= std::conj(lower.samples[k]);
    }
    return strongest_line(upper, 2 * signal_format::widest_clock_error).significant(1e-3);
}

} // namespace

stagger_scanner::stagger_scanner(resampler& wide, const signal_format& format)
    : d_wide(wide), d_range(format.capture_range()),
      d_edge_width(std::clamp(format.rolloff, 0.1, 0.6)) {}

std::optional<sighting> stagger_scanner::look(interval window) {
    if (window.length() < shortest_burst) {
        return std::nullopt;
    }
    const std::optional<sighting> found = find_lines(window);
    if (!found || found->when.length() < shortest_burst) {
        return std::nullopt;
    }
    // Noise round a burst blurs its lines.
    const auto within =
        found->when.length() < 0.8 * window.length() ? find_lines(found->when) : std::nullopt;
    return within ? within : found;
}

std::optional<sighting> stagger_scanner::find_lines(interval window) {
    const oscillator centre{window.start, 0, d_centre};
    const window_spectrum spectrum(d_wide.sample({centre, {}, {}}, window, 0.25));
    const std::vector<float> heights = powers(spectrum.bins());
    const int side = spectrum.bins_in(std::max(d_edge_width / 2, narrowest_side));
    const std::vector<float> levels =
        smoothed(heights, std::max(spectrum.bins_in(whitening_width / 2), 4));
    const int reach = spectrum.bins_in(0.6 * d_edge_width);
    std::vector<float> weights; // by the distance from the edge's middle
    const auto squared_edge = [&](int middle) {
        for (int k = int(weights.size()); k <= reach; ++k) {
            weights.push_back(std::cos(float(M_PI_2 * k / (reach + 1))));
        }
        excerpt edge = spectrum.band(reach, [&](int k) {
            return bin(spectrum.bins(), middle + k) *
                   std::sqrt(weights[std::abs(k)] / (bin(levels, middle + k) + 1e-6F));
        });
        edge.normalise();
        for (cfloat& x : edge.samples) {
            x *= x;
        }
        return edge;
    };

    const double spacing = d_edge_width / 3;
    const double widest = d_range + offset_margin;
    const int steps = int(std::ceil(widest / spacing - 0.5));
    // A faster sweep would leave the edge within the window.
    const double sweep = 2 * std::min(signal_format::fastest_sweep, 2 * spacing / window.length());
    std::optional<sighting> best;
    bool doubtful = false;
    for (int step = -steps; step <= steps; ++step) {
        const int upper_bin = spectrum.bins_in(step * spacing + 0.5);
        const int lower_bin = upper_bin - spectrum.bins_in(1);
        if (!falls_away(heights, upper_bin, side) && !falls_away(heights, lower_bin, -side)) {
            continue;
        }
        const excerpt upper = squared_edge(upper_bin);
        const line_fit high = strongest_line(upper, 1.2 * spacing, sweep);
        if (!high.significant(std::sqrt(false_alarms))) {
            continue;
        }
        const excerpt lower = squared_edge(lower_bin).mixed_down(high.wave);
        const line_fit gap = strongest_line(lower, 2 * signal_format::widest_clock_error);
        const double strength = high.strength + gap.strength;
        const oscillator clock = oscillator{window.start, 0, 1} - gap.wave * 0.5;
        const oscillator edge{window.start, 0, spectrum.frequency_of(upper_bin)};
        const oscillator offset = edge + high.wave * 0.5 - clock * 0.5;
        if (!gap.significant(std::sqrt(false_alarms) / (2 * steps + 1)) ||
            (best && strength < best->strength) ||
            std::abs(offset.frequency_at(window.middle())) > widest) {
            continue;
        }
        excerpt both = upper.mixed_down(high.wave);
        const excerpt still = lower.mixed_down(gap.wave);
        std::transform(both.samples.begin(), both.samples.end(), still.samples.begin(),
                       both.samples.begin(), std::plus());
        const excerpt sums = both.summed(std::max(int(16 / both.step), 1));
        best = {extent_of(sums, window, strength), centre + offset, clock, strength};
        doubtful = !high.significant(beyond_doubt);
    }
    // On any other signal, a chance line on one edge is also on the other.
    for (int step = -steps; step <= steps && doubtful; ++step) {
        const int upper_bin = spectrum.bins_in(step * spacing + 0.5);
        if (waver_alike(squared_edge(upper_bin), squared_edge(upper_bin - spectrum.bins_in(1)))) {
            return std::nullopt;
        }
    }
    return best;
}

} // namespace gr::correntropy::dsp
