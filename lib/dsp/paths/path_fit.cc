// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/paths/path_fit.h"

namespace gr::correntropy::dsp {
namespace {

constexpr int most_rounds = 8;
constexpr int most_later_rounds = 3;
// A round that changes the model by less than this share of the noise is the last.
constexpr double settled = 0.1;
// New paths are looked for once this share of the window is new, or its residual is this large.
constexpr double search_interval = 0.9;
constexpr float unexplained = 1.2F;
// Paths that come closer are one, in symbols.
constexpr float closest_paths = 0.12F;
// A path's mean power is that of this many symbols, so that it outlasts a fade.
constexpr double power_memory = 8192;
// But a rising path, or one with less than this share of the power, follows the window quickly.
constexpr float weak_path = 0.01F;
constexpr float quick_share = 0.3F;
// A path dies when the window holds less of its energy than this, in units of the noise.
constexpr float least_energy = 1.5F;
// Of the carrier that a sighting gives, in cycles a symbol.
constexpr double frequency_doubt = 0.01;
// The period's variance never falls below this.
constexpr double period_wander = 1e-11;
// The clock is moved once the paths' centre is this many symbols off.
constexpr float off_centre = 4;
// The spread moves by this factor, on this much evidence.
constexpr double spread_step = 1.4;
constexpr double convincing = 2.5;
// The least spread that is tried changes the samples by about ten times this share of the noise.
constexpr double visible_share = 0.03;

/// The energy that the window holds of a path with a gain of 1, in units of the noise.
float information(const segment_sums& sums, int p) {
    float total = 0;
    for (int segment = 0; segment < sums.segments; ++segment) {
        total += sums.gram_at(segment, p, p).real();
    }
    return total;
}

/// The rate at which the fitted gains turn, in cycles a symbol.
double turning_of(const path_window& window) {
    const segment_sums& sums = window.sums();
    std::complex<double> advance;
    for (int segment = 0; segment < sums.segments; ++segment) {
        for (int p = 0; p < sums.paths; ++p) {
            for (int q = 0; q < sums.paths; ++q) {
                advance += std::conj(window.gains().knots[p][segment]) *
                           sums.gram_at(segment, p, q) * window.gains().knots[q][segment + 1];
            }
        }
    }
    return cycles_of(advance) / sums.length;
}

/// Each of these returns the energy of its change, in units of the noise.
double correct_carrier(path_window& window, double share, path_profile& link) {
    const path_window::drift turn = window.phase_drift();
    const double trust = turn.precision / (turn.precision + 1 / power(two_pi * frequency_doubt));
    const double step = trust * turn.slope / two_pi + share * turning_of(window);
    link.at.frequency += std::clamp(step, -frequency_doubt, frequency_doubt) / link.at.period;
    return power(trust * turn.slope) * turn.precision / 2;
}

double correct_clock(path_window& window, double nominal, double news, bool leads,
                     path_profile& link) {
    std::vector<float> steps;
    const path_window::drift late = window.delay_drift(link, steps);
    const double step =
        int(leads) * late.slope * late.precision / (late.precision + 1 / link.period_variance);
    link.at.move_epoch(
        std::clamp(late.middle, double(window.range().first), double(window.range().end)));
    const double limit = 2 * signal_format::widest_clock_error * nominal;
    link.at.period = std::clamp(link.at.period * (1 + step), nominal - limit, nominal + limit);
    if (link.period_variance > 0) {
        link.period_variance =
            std::max(1 / (1 / link.period_variance + news * late.precision), period_wander);
    }
    double change = power(step) * late.precision / 2;
    float centre = 0;
    for (std::size_t p = 0; p < steps.size(); ++p) {
        path& moved = link.paths[p];
        moved.delay += steps[p];
        centre += moved.delay * moved.power / link.power();
        change += 3 * power(steps[p]) * moved.power * information(window.sums(), int(p));
    }
    const float shift = leads && std::abs(centre) > off_centre ? centre : 0;
    link.at.time += shift * link.at.period;
    for (path& moved : link.paths) {
        moved.delay =
            std::clamp<float>(moved.delay - shift, -path::longest_delay, path::longest_delay);
    }
    return shift != 0 ? HUGE_VAL : change;
}

void correct_powers(const path_window& window, float share, path_profile& link) {
    const float total = link.power();
    std::vector<path> kept;
    for (int p = 0; p < int(link.paths.size()); ++p) {
        path next = link.paths[p];
        const float ratio = window.gains().power_ratio[p];
        const bool quick = ratio > 1 || next.power < weak_path * total;
        next.power *= 1 + (quick ? std::max(share, quick_share) : share) * (ratio - 1);
        const auto close = std::find_if(kept.begin(), kept.end(), [&next](const path& other) {
            return std::abs(other.delay - next.delay) < closest_paths;
        });
        if (close != kept.end()) {
            *close = {close->power > next.power ? close->delay : next.delay,
                      close->power + next.power};
        } else if (next.power * information(window.sums(), p) > least_energy) {
            kept.push_back(next);
        }
    }
    if (!kept.empty()) {
        link.paths = std::move(kept);
    }
}

/// Climbs the evidence. True if the spread has moved.
bool correct_spread(const path_window& window, double news, path_profile& link) {
    const std::vector<float> powers = link.powers();
    const auto evidence = [&](double spread) {
        return spread_evidence(window.sums(), powers, spread);
    };
    // Below this, the window can't tell a spread from none, or the regression leaves it out.
    double energy = 1;
    for (int p = 0; p < int(powers.size()); ++p) {
        energy += powers[p] * information(window.sums(), p);
    }
    const double size = window.range().size();
    const double visible = std::sqrt(std::max(1.0, visible_share * size) / energy) / size;
    const auto wider = [&] {
        return std::min(std::max(link.spread * spread_step, visible), path_profile::most_spread);
    };
    double here = window.gains().evidence;
    const double before = link.spread;
    for (double weight = news; link.spread < path_profile::most_spread; weight = 1) {
        const double there = evidence(wider());
        // Too narrow a spread loses the signal, so one window can widen it.
        link.for_wider = std::max(link.for_wider + weight * (there - here), 0.0);
        if (std::max(link.for_wider, there - here) < convincing) {
            break;
        }
        link.spread = wider();
        link.for_wider = link.for_narrower = 0;
        here = there;
    }
    if (link.spread == before && link.spread > visible / 2) {
        const double narrower = link.spread / spread_step;
        link.for_narrower = std::max(link.for_narrower + news * (evidence(narrower) - here), 0.0);
        if (link.for_narrower > 2 * convincing) {
            link.spread = std::max(narrower, path_profile::least_spread);
            link.for_wider = link.for_narrower = 0;
        }
    }
    return link.spread > before;
}

/// How far one round moves what the profile remembers.
struct learning {
    fit_terms terms;
    double size; // of the window
    bool first;  // round

    bool afresh() const { return terms.memory == 0; }
    double news() const { return first ? terms.news : 0; }
    /// For what is averaged over `longest` symbols.
    double share(double longest) const {
        return afresh() ? 1 : news() * std::max(size / (size + terms.memory), size / longest);
    }
};

/// True if the profile has settled.
bool fit_once(path_window& window, const link_samples& samples, const learning& pace,
              path_profile& link) {
    const bool leads = pace.terms.leads;
    window.load_samples(link);
    window.sum_up(link);
    window.solve(link);
    double change = window.weigh(link);
    if (leads && (pace.first || pace.afresh()) && correct_spread(window, pace.news(), link)) {
        window.solve(link);
    }
    link.unsearched += pace.news();
    std::optional<path> found;
    if (pace.afresh() || link.unsearched > search_interval || window.excess() > unexplained) {
        found = window.new_path();
        link.unsearched = found ? 1 : 0;
    }
    if (leads && samples.widest_offset() > 0) {
        change += correct_carrier(window, pace.share(2 * pace.size), link);
    }
    link.at.dc += window.dc_error(link) * float(pace.share(power_memory));
    if (samples.resampled()) {
        change +=
            correct_clock(window, samples.period(), pace.afresh() ? 0 : pace.news(), leads, link);
    }
    correct_powers(window, float(pace.share(power_memory)), link);
    if (found && link.paths.size() < path::most) {
        link.paths.push_back(*found);
        return false;
    }
    return change < settled * window.informed_symbols();
}

bool is_finite(const path_profile& link) {
    double sum = link.at.time + link.at.period + link.at.frequency + std::abs(link.at.dc) +
                 link.period_variance + link.for_wider + link.for_narrower;
    for (const path& each : link.paths) {
        sum += each.delay + each.power;
    }
    return std::isfinite(sum);
}

} // namespace

void fit_paths(path_window& window, const link_samples& samples, fit_terms terms,
               path_profile& link) {
    for (int round = 0; round < (terms.memory == 0 ? most_rounds : most_later_rounds); ++round) {
        const path_profile before = link;
        const learning pace{terms, double(window.range().size()), round == 0};
        const bool done = fit_once(window, samples, pace, link);
        // Samples that are nothing like the link teach it nothing.
        if (!is_finite(link)) {
            link = before;
            return;
        }
        if (done) {
            return;
        }
    }
}

} // namespace gr::correntropy::dsp
