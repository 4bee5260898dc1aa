// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/paths/path_window.h"

namespace gr::correntropy::dsp {
namespace {

// The gains run straight within each of about this many segments.
constexpr int usual_segments = 20;
// What is cut off each pulse may add this share to the noise.
constexpr float cut_off = 0.01F;
// Complex Gaussian noise passes this many times its power once in 8,000 samples.
constexpr float outlier = 9;
// Samples with this many times the link's first power are erased, so that the sums stay finite.
constexpr float loudest = 1e8F;
// A path's delay moves by no more than this at once, in symbols.
constexpr float longest_step = 0.25F;

} // namespace

path_window::path_window(link_samples& samples)
    : d_samples(samples), d_rows(samples.rows()), d_search(samples),
      d_taps(2 * margin * d_rows + 1), d_real_taps(d_taps.size()) {}

void path_window::load_symbols(symbol_range window, const symbol_beliefs& beliefs) {
    d_range = window;
    const symbol_range wider = window.widened(margin);
    for (growing<cfloat>* values :
         {&d_means, &d_y, &d_weighted, &d_model, &d_residual, &d_roots, &d_work, &d_slope}) {
        values->make_room(wider.size() * d_rows + 1);
    }
    for (growing<float>* values : {&d_powers, &d_variances, &d_unseen, &d_interference, &d_impulses,
                                   &d_weights, &d_precisions, &d_scratch}) {
        values->make_room(wider.size() * d_rows + 1);
    }
    d_informed = 1;
    for (int k = 0; k < wider.size(); ++k) {
        const belief& symbol = beliefs[wider.first + k];
        const bool unseen = symbol.from == belief::basis::unseen;
        d_informed += int(!unseen && window.holds(wider.first + k));
        d_means.set(k * d_rows, symbol.mean);
        d_powers.set(k * d_rows, power(symbol.mean));
        d_variances.set(k * d_rows, unseen ? 0 : symbol.variance);
        d_unseen.set(k * d_rows, unseen ? symbol.variance : 0);
    }
    d_impulses.all().clear(size());
}

void path_window::load_samples(const path_profile& link) {
    const signal y = d_samples.read(link.at, d_range.first, d_range.size());
    d_ops.split(y.data(), size(), d_y.all());
    d_ops.normalise(d_y.all(), size(), 0, link.gain, loudest, d_y.all(), d_scratch.all());
}

/// The samples that the symbols' means give through this pulse.
void path_window::respond(const path_pulse& pulse, span<cfloat> out) {
    const int length = int(pulse.taps.size());
    for (int k = 0; k < length; ++k) {
        d_taps.set(k, pulse.taps[length - 1 - k]);
    }
    d_ops.fill(0, out, size());
    d_ops.filter(d_means.all() + (margin * d_rows - pulse.end_lag() + 1), d_taps.all(), length, out,
                 size());
}

/// The power that the unseen symbols put into each sample.
void path_window::find_interference(const path_profile& link) {
    const int middle = margin * d_rows;
    d_real_taps.clear();
    int first = middle;
    int end = middle + 1;
    for (std::size_t p = 0; p < d_pulses.size(); ++p) {
        const path_pulse& pulse = d_pulses[p];
        for (int lag = pulse.first_lag; lag < pulse.end_lag(); ++lag) {
            d_real_taps.set(middle - lag,
                            d_real_taps[middle - lag] + link.paths[p].power * power(pulse.at(lag)));
        }
        first = std::min(first, middle - pulse.end_lag() + 1);
        end = std::max(end, middle - pulse.first_lag + 1);
    }
    d_real_ops.fill(0, d_interference.all(), size());
    d_real_ops.filter(d_unseen.all() + first, d_real_taps.all() + first, end - first,
                      d_interference.all(), size());
}

void path_window::sum_up(const path_profile& link) {
    const int paths = int(link.paths.size());
    d_pulses.clear();
    for (const path& each : link.paths) {
        d_pulses.emplace_back(d_samples, each.delay,
                              d_samples.pulse_reach(cut_off * link.noise / each.power));
    }
    find_interference(link);
    const float colour = d_samples.oversampling();
    for (int n = 0; n < size(); ++n) {
        d_weights.set(n, 1 / (link.noise + colour * (d_interference[n] + d_impulses[n])));
    }
    for (int n = 0; n < size(); ++n) {
        d_roots.all().real().set(n, std::sqrt(d_weights[n]));
    }
    d_ops.multiply(d_y.all(), d_roots.all(), d_weighted.all(), size());

    d_responses.resize(std::max<std::size_t>(d_responses.size(), paths));
    d_overlap.resize(std::size_t(paths) * paths);
    for (int p = 0; p < paths; ++p) {
        d_responses[p].make_room(size());
        respond(d_pulses[p], d_responses[p].all());
        for (int q = 0; q <= p; ++q) {
            d_overlap[p * paths + q] = d_pulses[p].overlap(d_pulses[q]);
            d_overlap[q * paths + p] = std::conj(d_overlap[p * paths + q]);
        }
    }

    const int length = round_up((d_range.size() + usual_segments - 1) / usual_segments, 8);
    const int segments = (d_range.size() + length - 1) / length;
    d_sums = {paths, segments, length, signal(d_overlap.size() * segments),
              signal(std::size_t(paths) * segments)};
    std::vector<float> unsure(std::size_t(paths) * segments); // the root of the summed variances
    for (int p = 0; p < paths; ++p) {
        d_ops.multiply(d_responses[p].all(), d_roots.all(), d_work.all(), size());
        d_ops.multiply(d_work.all(), d_roots.all(), d_work.all(), size());
        const int lag = int(std::lround(link.paths[p].delay * float(d_rows)));
        for (int segment = 0; segment < segments; ++segment) {
            const int first = segment * length * d_rows;
            const int count = std::min(length * d_rows, size() - first);
            const view<cfloat> own = d_work.all() + first;
            d_sums.match[segment * paths + p] = d_ops.dot(d_y.all() + first, own, count);
            float* const roots = &unsure[std::size_t(segment) * paths];
            roots[p] = std::sqrt(d_real_ops.dot(d_weights.all() + first,
                                                d_variances.all() + (margin * d_rows + first - lag),
                                                count));
            for (int q = 0; q <= p; ++q) {
                const cfloat sum = d_ops.dot(d_responses[q].all() + first, own, count) +
                                   roots[p] * roots[q] * d_overlap[p * paths + q];
                d_sums.gram_at(segment, p, q) = sum;
                d_sums.gram_at(segment, q, p) = std::conj(sum);
            }
        }
    }
}

void path_window::solve(const path_profile& link) {
    d_gains = regress_gains(d_sums, link.powers(), link.spread, d_overlap);

    const int run = d_sums.length * d_rows;
    d_courses.resize(d_responses.size());
    d_ops.fill(0, d_model.all(), size());
    for (int p = 0; p < d_sums.paths; ++p) {
        d_courses[p].make_room(size() + run + 2 * max_lanes);
        for (int segment = 0; segment < d_sums.segments; ++segment) {
            const cfloat start = d_gains.knots[p][segment];
            const cfloat step = (d_gains.knots[p][segment + 1] - start) / float(run);
            const span<cfloat> course = d_courses[p].all() + segment * run;
            for (int n = 0; n < run; ++n) {
                course.set(n, start + step * (float(n) + 0.5F));
            }
        }
        d_ops.add_product(d_courses[p].all(), d_responses[p].all(), d_model.all(), size());
    }
    d_ops.combine(1, d_y.all(), -1, d_model.all(), d_residual.all(), size());
    d_ops.multiply(d_residual.all(), d_roots.all(), d_weighted.all(), size());
}

float path_window::weigh(const path_profile& link) {
    const float colour = d_samples.oversampling();
    const float quiet = link.noise / colour;
    // While the model is still poor, or the symbols unsure, a large residual is no impulse.
    for (int n = 0; n < size(); ++n) {
        d_scratch.set(n, std::sqrt(power(d_residual[n]) / (quiet + d_interference[n])));
    }
    const auto all = d_real_ops.moments(d_scratch.all(), size(), 0, no_limit);
    float usual = all.second / float(size());
    for (int round = 0; round < 3 && all.largest > outlier * std::max(usual, 1.0F); ++round) {
        const auto most = d_real_ops.moments(d_scratch.all(), size(), 0, outlier / 2 * usual);
        usual = most.second / float(std::max(most.count, 1));
    }
    d_excess = usual > 1e-3F ? std::min(usual, 1e3F) : 1e-3F;
    const float limit = std::sqrt(outlier * std::max(usual, 1.0F));
    float missed = 0;
    d_impulses.all().clear(size());
    for (int n = 0; (n += d_real_ops.find_above(d_scratch.all() + n, size() - n, limit)) < size();
         ++n) {
        missed += power(d_weighted[n]) * colour;
        // A filter has rung it into the samples beside it.
        for (int k = std::max(n - int(colour) + 1, 0); k < std::min(n + int(colour), size()); ++k) {
            d_impulses.set(k, std::max(d_impulses[k], power(d_residual[n])));
        }
    }
    for (int segment = 0, n = 0; segment < d_sums.segments; ++segment) {
        const float doubt = (d_gains.doubt[segment] + d_gains.doubt[segment + 1]) / 2;
        const float noise = link.noise + colour * std::max(doubt, 0.0F) / float(d_rows);
        for (const int end = std::min(n + d_sums.length * d_rows, size()); n < end; ++n) {
            d_precisions.set(n, 1 / (noise + colour * d_impulses[n]));
        }
    }
    return missed;
}

/// Fits the weighted residual with `direction`, which is weighted too, times a real straight line.
auto path_window::drift_along(view<cfloat> direction) const -> drift {
    double weight = 1e-20;
    double first_moment = 0;
    double second_moment = 0;
    double pull = 0;
    double turning_pull = 0;
    for (int first = 0; first < size(); first += d_sums.length * d_rows) {
        const int count = std::min(d_sums.length * d_rows, size() - first);
        const double at = (first + count / 2.0) / d_rows;
        const double energy = d_ops.energy(direction + first, count);
        const double shown = d_ops.dot(d_weighted.all() + first, direction + first, count).real();
        weight += energy;
        first_moment += energy * at;
        second_moment += energy * at * at;
        pull += shown;
        turning_pull += shown * at;
    }
    const double middle = first_moment / weight;
    const double spread = std::max(second_moment - middle * first_moment, 0.0) + 1e-20;
    return {double(d_range.first) + middle, (turning_pull - middle * pull) / spread, 2 * spread};
}

auto path_window::phase_drift() -> drift {
    d_ops.multiply(d_model.all(), d_roots.all(), d_work.all(), size());
    d_ops.scale({0, 1}, d_work.all(), d_work.all(), size());
    return d_turn = drift_along(d_work.all());
}

auto path_window::delay_drift(const path_profile& link, std::vector<float>& steps) -> drift {
    constexpr float nudge = 1.0F / 16;
    d_ops.fill(0, d_slope.all(), size());
    steps.clear();
    for (std::size_t p = 0; p < d_pulses.size(); ++p) {
        path_pulse slope = d_pulses[p];
        const float delay = link.paths[p].delay;
        for (int lag = slope.first_lag; lag < slope.end_lag(); ++lag) {
            slope.taps[lag - slope.first_lag] =
                (d_samples.pulse(lag, delay + nudge) - d_samples.pulse(lag, delay - nudge)) /
                (2 * nudge);
        }
        respond(slope, d_work.all());
        d_ops.multiply(d_work.all(), d_courses[p].all(), d_work.all(), size());
        d_ops.multiply(d_work.all(), d_roots.all(), d_work.all(), size());
        const float step = d_ops.dot(d_weighted.all(), d_work.all(), size()).real() /
                           (d_ops.energy(d_work.all(), size()) + 1 / power(longest_step));
        steps.push_back(std::clamp(step, -longest_step, longest_step));
        // So that close paths do not each make up for the same error.
        d_ops.combine(1, d_weighted.all(), -steps.back(), d_work.all(), d_weighted.all(), size());
        d_ops.combine(1, d_slope.all(), 1, d_work.all(), d_slope.all(), size());
    }
    return drift_along(d_slope.all());
}

cfloat path_window::dc_error(const path_profile& link) {
    const signal shape = d_samples.dc_shape(link.at, d_range.first, d_range.size());
    if (shape.empty()) {
        return 0;
    }
    d_ops.split(shape.data(), size(), d_work.all());
    d_ops.multiply(d_work.all(), d_roots.all(), d_work.all(), size());
    return d_ops.dot(d_weighted.all(), d_work.all(), size()) /
           (d_ops.energy(d_work.all(), size()) + 1 / link.power()) / link.gain;
}

std::optional<path> path_window::new_path() {
    d_ops.multiply(d_weighted.all(), d_roots.all(), d_work.all(), size());
    d_taps.clear();
    d_real_taps.clear();
    d_ops.gradient(d_means.all(), d_work.all(), size(), d_taps.all(), d_taps.size());
    d_real_ops.gradient(d_powers.all(), d_weights.all(), size(), d_real_taps.all(), d_taps.size());
    return d_search.next(d_taps.all(), d_real_taps.all(), d_pulses);
}

cfloat path_window::likeness(int knot, int other) const {
    cfloat total = 0;
    for (int p = 0; p < d_sums.paths; ++p) {
        for (int q = 0; q < d_sums.paths; ++q) {
            total += std::conj(d_gains.knots[p][knot]) * d_overlap[p * d_sums.paths + q] *
                     d_gains.knots[q][other];
        }
    }
    return total;
}

} // namespace gr::correntropy::dsp
