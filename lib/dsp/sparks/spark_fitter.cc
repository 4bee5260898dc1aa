// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sparks/spark_fitter.h"

namespace gr::correntropy::dsp {
namespace {

// In samples: the farthest that one step moves a spark, and that a whole fit does.
constexpr double longest_step = 0.5;
constexpr int farthest = 3;
constexpr int most_steps = 24;
constexpr double backing_off = 0.3; // of a step that made the fit worse
// A fit ends once a step would gain less than this share of one error's power.
constexpr double settled = 0.2;

template <class T>
void grow(buffer<T>& values, int size) {
    if (values.size() < size) {
        values = buffer<T>(2 * size);
    }
}

} // namespace

template <class T>
spark<T> spark_fitter<T>::locate(const shape& whitened, view<T> errors, int anchor) {
    constexpr int places = 2 * farthest + 1;
    std::array<T, places> matches;
    spark<T> best{double(anchor)};
    double best_gain = 0;
    for (int phase = 0; phase < shape::phases; ++phase) {
        const typename shape::probe probe = whitened.probe_at(phase);
        const double time = anchor - farthest + probe.time;
        const double energy = probe.energy + least_power;
        d_loops->match_row(errors + (anchor - farthest + probe.first), probe.waveform, places,
                           matches.data());
        for (int k = 0; k < places; ++k) {
            const W match = matches[k];
            if (power(match) > best_gain * energy) {
                best_gain = power(match) / energy;
                best = {time + k, T(match / energy)};
            }
        }
    }
    return best;
}

template <class T>
std::array<double, 2> spark_fitter<T>::locate_pair(const shape& whitened, view<T> errors,
                                                   const spark<T>& present, double other) {
    constexpr int phases = shape::phases;
    const int first = std::max(int(std::min(present.time, other)) - farthest, 1);
    const int places = phases * (int(std::max(present.time, other)) + farthest + 1 - first);
    grow(d_waveforms, (phases + 1) * shape::width);
    std::array<column, phases + 1> at_first;
    for (int n = 0; n <= phases; ++n) {
        const typename shape::placement at(n < phases ? first + double(n) / phases : present.time);
        whitened.waveform(at, d_waveforms.all() + n * shape::width);
        at_first[n] = {at.first, d_waveforms.all() + n * shape::width};
    }
    // Aliases aside, two sparks overlap by their distance alone.
    d_matches.resize(places);
    d_cross.resize(places);
    for (int n = 0; n < places; ++n) {
        const column here{at_first[n % phases].first + n / phases, at_first[n % phases].values};
        d_matches[n] = W(d_ops->dot(errors + here.first, here.values, shape::width)) +
                       overlap(here, at_first[phases]) * W(present.size);
        const double scale = std::sqrt(d_ops->energy(here.values, shape::width) + least_power);
        d_matches[n] /= scale;
        d_cross[n] = overlap(at_first[0], here) / scale / std::sqrt(double(whitened.energy()));
    }
    std::array<double, 2> best{present.time, other};
    double best_gain = 0;
    for (int apart = 2; apart < places; ++apart) {
        const W cross = d_cross[apart];
        const double independent = std::max(1 - power(cross), 0.1);
        for (int n = 0; n + apart < places; ++n) {
            const W fresh = d_matches[n + apart] - conjugate(cross) * d_matches[n];
            const double gain = power(d_matches[n]) + power(fresh) / independent;
            if (gain > best_gain) {
                best_gain = gain;
                best = {first + double(n) / phases, first + double(n + apart) / phases};
            }
        }
    }
    return best;
}

template <class T>
void spark_fitter<T>::place(const shape& whitened, const spark_group<T>& group) {
    for (std::size_t n = 0; n < group.sparks.size(); ++n) {
        const typename shape::placement at(group.sparks[n].time);
        const span<T> room = d_waveforms.all() + int(2 * n * shape::width);
        whitened.waveform(at, room);
        whitened.slope(at, room + shape::width);
        d_columns[n] = {at.first, room};
        d_slopes[n] = {at.first, room + shape::width};
    }
}

/// a^H b
template <class T>
auto spark_fitter<T>::overlap(const column& a, const column& b) const -> W {
    const int first = std::max(a.first, b.first);
    const int count = shape::width - std::abs(a.first - b.first);
    return count > 0 ? d_ops->dot(b.values + (first - b.first), a.values + (first - a.first), count)
                     : T{};
}

template <class T>
auto spark_fitter<T>::match(const column& a) const -> W {
    return d_ops->dot(d_left.all() + (a.first - d_first), a.values, shape::width);
}

template <class T>
void spark_fitter<T>::add_columns(float sign) {
    for (std::size_t n = 0; n < d_columns.size(); ++n) {
        const span<T> to = d_left.all() + (d_columns[n].first - d_first);
        d_ops->combine(1, to, sign * T(d_sizes[n]), d_columns[n].values, to, shape::width);
    }
}

/// Takes the best sizes out of d_left, and returns the cost that remains.
template <class T>
double spark_fitter<T>::solve_sizes(int sparks, double ridge) {
    const int count = int(d_columns.size());
    d_gram.reset(count);
    for (int i = 0; i < count; ++i) {
        for (int j = 0; j <= i; ++j) {
            d_gram(i, j) = overlap(d_columns[i], d_columns[j]);
        }
        d_gram(i, i) += (i < sparks ? ridge : 0) + 1e-7 * std::real(d_gram(i, i));
        d_sizes[i] = match(d_columns[i]);
    }
    d_gram.factor();
    d_gram.solve(d_sizes.data());
    add_columns(-1);
    const double prior =
        ridge * std::real(hermitian<W>::dot(d_sizes.data(), d_sizes.data(), sparks));
    return d_ops->energy(d_left.all(), d_count) + prior;
}

/// Returns what the steps should gain.
template <class T>
double spark_fitter<T>::solve_steps(int sparks) {
    const int count = int(d_columns.size());
    d_cross.resize(std::size_t(sparks) * count);
    d_curvature.reset(sparks);
    for (int i = 0; i < sparks; ++i) {
        W* const cross = &d_cross[i * count];
        for (int j = 0; j < count; ++j) {
            cross[j] = overlap(d_columns[j], d_slopes[i]);
        }
        d_gram.whiten(cross);
        for (int j = 0; j <= i; ++j) {
            const W apart = overlap(d_slopes[i], d_slopes[j]) -
                            hermitian<W>::dot(&d_cross[j * count], cross, count);
            d_curvature(i, j) = std::real(conjugate(d_sizes[i]) * apart * d_sizes[j]);
        }
        d_curvature(i, i) *= 1 + 1e-4;
        d_matches[i] = d_steps[i] = std::real(conjugate(d_sizes[i]) * match(d_slopes[i]));
    }
    d_curvature.factor();
    d_curvature.solve(d_steps.data());
    double gain = 0;
    double longest = longest_step;
    for (int i = 0; i < sparks; ++i) {
        gain += d_steps[i] * std::real(d_matches[i]);
        longest = std::max(longest, std::abs(d_steps[i]));
    }
    for (double& step : d_steps) {
        step *= longest_step / longest;
    }
    return gain;
}

/// Sets up the group as it stands, and narrows `limits` to where this fit may go.
template <class T>
void spark_fitter<T>::load(const shape& whitened, const background<T>& model, view<T> errors,
                           std::pair<double, double>& limits, const spark_group<T>& group) {
    const int sparks = int(group.sparks.size());
    grow(d_waveforms, 2 * sparks * shape::width);
    d_columns.resize(sparks);
    d_slopes.resize(sparks);
    d_steps.assign(sparks, 0);
    d_matches.resize(sparks);
    d_sizes.clear();
    d_starts.clear();
    place(whitened, group);
    for (const spark<T>& one : group.sparks) {
        d_sizes.push_back(one.size);
        d_starts.push_back(group.starts.empty() ? one.time : group.starts[d_starts.size()]);
    }
    for (const free_sample<T>& one : group.free) {
        d_sizes.push_back(one.excess);
        d_columns.push_back({one.index, model.response()});
    }
    const auto [early, late] = std::minmax_element(d_starts.begin(), d_starts.end());
    limits = {std::clamp(*early - farthest, limits.first, limits.second),
              std::clamp(*late + farthest, limits.first, limits.second)};
    d_first = typename shape::placement(limits.first).first;
    int end = typename shape::placement(limits.second).first;
    for (const column& one : d_columns) {
        d_first = std::min(d_first, one.first);
        end = std::max(end, one.first);
    }
    d_count = end + shape::width - d_first;
    grow(d_left, d_count);
    d_left.all().copy_from(errors + d_first, d_count);
}

template <class T>
double spark_fitter<T>::fit(const shape& whitened, const background<T>& model, view<T> errors,
                            float level, std::pair<double, double> limits, spark_group<T>& group) {
    load(whitened, model, errors, limits, group);
    const int sparks = int(group.sparks.size());
    const double before = d_ops->energy(d_left.all(), d_count);
    const double ridge = level / (group.size_prior + least_power);

    double best = HUGE_VAL;
    for (int step = 0;; ++step) {
        add_columns(1);
        if (step > 0 || !group.starts.empty()) {
            for (int n = 0; n < sparks; ++n) {
                group.sparks[n].time =
                    std::clamp(d_starts[n] + d_steps[n], limits.first, limits.second);
            }
            place(whitened, group);
        }
        const double cost = solve_sizes(sparks, ridge);
        if (step == most_steps || std::abs(cost - best) < settled * level) {
            break;
        }
        if (cost > best) {
            // The last try goes back to the best times.
            const double share = step + 1 < most_steps ? backing_off : 0;
            std::for_each(d_steps.begin(), d_steps.end(), [share](double& each) { each *= share; });
            continue;
        }
        best = cost;
        if (solve_steps(sparks) < settled * level + 1e-3 * cost) {
            break;
        }
        for (int n = 0; n < sparks; ++n) {
            d_starts[n] = group.sparks[n].time;
        }
    }

    for (int n = 0; n < sparks; ++n) {
        group.sparks[n].size = T(d_sizes[n]);
        group.sparks[n].variance = level * float(d_gram.inverse_at(n));
    }
    for (std::size_t n = 0; n < group.free.size(); ++n) {
        group.free[n].excess = T(d_sizes[sparks + n]);
    }
    return before - d_ops->energy(d_left.all(), d_count);
}

template class spark_fitter<float>;
template class spark_fitter<cfloat>;

} // namespace gr::correntropy::dsp
