// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/paths/path_search.h"

namespace gr::correntropy::dsp {
namespace {

// Noise passes this at one of the delays about once in fifty times, and such a path soon dies.
constexpr float significance = 8;
// Candidates are compared on their pulses' main lobes.
constexpr float neglected_tails = 1e-3F;
// The others' prior holds back a little of their gain, which must not look like a new path.
constexpr float least_novelty = 0.02F;

/// The sum of the pulse's conjugate times `values`, whose middle is at lag 0.
cfloat along(const path_pulse& pulse, const signal& values) {
    const cfloat* value = &values[int(values.size()) / 2 + pulse.first_lag];
    cfloat sum = 0;
    for (const cfloat tap : pulse.taps) {
        sum += std::conj(tap) * *value++;
    }
    return sum;
}

/// Takes the part along `unit` out of `values`.
void project_out(const signal& unit, signal& values) {
    cfloat part = 0;
    for (std::size_t k = 0; k < unit.size(); ++k) {
        part += std::conj(unit[k]) * values[k];
    }
    for (std::size_t k = 0; k < unit.size(); ++k) {
        values[k] -= part * unit[k];
    }
}

} // namespace

path_search::path_search(const link_samples& samples) : d_rows(samples.rows()) {
    const int steps = samples.resampled() ? int(std::lround(2 * samples.period())) : 1;
    for (int step = -path::longest_delay * steps; step <= path::longest_delay * steps; ++step) {
        const float delay = float(step) / float(steps);
        const path_pulse pulse(samples, delay, samples.pulse_reach(neglected_tails));
        d_candidates.push_back({delay, pulse, pulse.overlap(pulse).real()});
    }
}

std::optional<path> path_search::next(view<cfloat> gradient, view<float> information,
                                      const std::vector<path_pulse>& present) const {
    const int middle = reach * d_rows;
    signal rest(2 * middle + 1);
    for (int k = 0; k <= 2 * middle; ++k) {
        rest[k] = gradient[2 * middle - k];
    }
    std::vector<signal> units;
    for (const path_pulse& pulse : present) {
        signal unit(rest.size());
        std::copy(pulse.taps.begin(), pulse.taps.end(), unit.begin() + middle + pulse.first_lag);
        for (const signal& earlier : units) {
            project_out(earlier, unit);
        }
        const float scale = 1 / std::sqrt(std::abs(along(pulse, unit)) + 1e-6F);
        for (cfloat& tap : unit) {
            tap *= scale;
        }
        project_out(units.emplace_back(std::move(unit)), rest);
    }

    std::optional<path> best;
    float needed = significance;
    for (const auto& [delay, pulse, energy] : d_candidates) {
        const float shown = power(along(pulse, rest));
        const float precision = information[middle - int(std::lround(delay * float(d_rows)))];
        if (shown <= needed * precision * least_novelty * energy) {
            continue;
        }
        float novel = (1 + least_novelty) * energy;
        for (const signal& unit : units) {
            novel -= power(along(pulse, unit));
        }
        const float variance = precision * std::max(novel, least_novelty * energy) + 1e-20F;
        if (shown > needed * variance) {
            needed = shown / variance;
            best = path{delay, needed / variance};
        }
    }
    return best;
}

} // namespace gr::correntropy::dsp
