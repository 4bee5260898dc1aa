// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/auto/impulse_remover.h"

#include <cstdlib>
#include <numeric>

namespace gr::correntropy::dsp {
namespace {

// Misfit is counted in bits of log2(1 + |error|^2 / 4 noise); a quiet output has about 0.3.
template <class T>
constexpr float loud = is_complex<T> ? 1.45F : 1.9F; // one quiet output in 1,000 exceeds it
template <class T>
constexpr float new_hit_cost = is_complex<T> ? 1.0F : 1.3F;
constexpr float size_weight = 0.35F; // small impulses are likelier than large ones
constexpr float least_gain = 0.3F;
// Until a link has shown this many clear impulses lately, only clear ones are taken out: on a
// link without any, a loud stretch is some other fault, and "repairing" it would add errors.
constexpr float enough_evidence = 2;

constexpr int searched = block_symbols + 16; // outputs that have neighbours on their right
constexpr int settled = block_symbols + 8;   // impulses before this are not looked at again
constexpr int reach = 3;                     // symbols within which impulses disturb each other
constexpr int block_budget = 400'000;        // trial values, which bounds a block's work

int unknowns_within(int choices, int points, int most) {
    int unknowns = 1;
    for (long count = long(points) * points; count <= choices && unknowns < most; count *= points) {
        ++unknowns;
    }
    return unknowns;
}

} // namespace

template <class T>
impulse_remover<T>::impulse_remover(const array_ops<T>& ops, const alphabet<T>& symbols,
                                    const tap_layout& layout)
    : d_ops(ops), d_symbols(symbols), d_layout(layout),
      d_responses(layout.sps, response{planar_buffer<T>(layout.span)}), d_costs(outputs),
      d_drift(layout.span) {
    const std::vector<T>& points = symbols.points.points();
    const int count = int(points.size());
    d_most_known = unknowns_within(4096, count, most_together);
    d_most_guessed = std::max(unknowns_within(256, count, 3), std::min(d_most_known, 2));
    const int choices = int(std::pow(count, d_most_known));
    for (int i = 0, period = 1; i < d_most_known; ++i, period *= count) {
        d_choices[i] = planar_buffer<T>(choices);
        for (int n = 0; n < choices; ++n) {
            d_choices[i].set(n, points[n / period % count]);
        }
    }
    d_hits.reserve(std::size_t(outputs + 2 * layout.span) * layout.sps);
}

template <class T>
void impulse_remover<T>::add_blanked(int phase, int at, T removed, bool erased) {
    d_hits.push_back({phase, at, removed, true, erased});
}

template <class T>
void impulse_remover<T>::prepare(const workspace& block) {
    d_prepared = true;
    const int span = d_layout.span;
    float best_spread = 0;
    for (int phase = 0; phase < d_layout.sps; ++phase) {
        response& one = d_responses[phase];
        const planar<T> taps = block.fitted.taps.view() + phase * d_layout.stride;
        for (int j = 0; j < span; ++j) {
            one.values.set(j, taps[span - 1 - j] * block.turn[j] * conjugate(block.turn[0]));
        }
        std::array<float, strong_taps> sizes{};
        one.strong_count = std::min(span, strong_taps);
        sizes.fill(-1);
        for (int j = 0; j < span; ++j) {
            const float size = power(one.values[j]);
            int place = strong_taps - 1;
            if (size <= sizes[place]) {
                continue;
            }
            for (; place > 0 && sizes[place - 1] < size; --place) {
                sizes[place] = sizes[place - 1];
                one.strongest[place] = one.strongest[place - 1];
            }
            sizes[place] = size;
            one.strongest[place] = j;
        }
        one.peak = std::sqrt(sizes[0]);
        const float rest = std::accumulate(&sizes[1], &sizes[one.strong_count], 0.0F);
        best_spread = std::max(best_spread, rest / (sizes[0] + 1e-20F));
    }
    // A wrong guess must show in the neighbours, and right decisions must be the rule.
    const float contrast = power(d_symbols.points.spacing()) / block.fitted.noise;
    d_rebuildable = contrast * best_spread > 2 && contrast > 14;
}

template <class T>
void impulse_remover<T>::update_costs(const workspace& block, int first, int last) {
    first = std::max(first, 0) / max_lanes * max_lanes;
    d_ops.misfit(d_symbols.points, block.y + first, std::min(last, outputs) - first, d_sharpness,
                 d_costs.view().re + first);
}

/// The known or a new impulse on `phase` whose strongest effect is on `output`.
template <class T>
auto impulse_remover<T>::hit_under(int phase, int output) const -> hit {
    const int at = output - d_responses[phase].strongest[0] + d_layout.future;
    for (const hit& known : d_hits) {
        if (known.at == at && known.phase == phase) {
            return known;
        }
    }
    return {phase, at};
}

/// `one` and its nearest known neighbours.
template <class T>
auto impulse_remover<T>::around(const hit& one, int most) const -> group {
    group near;
    near.members[near.size++] = one;
    std::array<int, most_together> distances{};
    for (const hit& other : d_hits) {
        const int distance = std::abs(anchor(other) - anchor(one));
        if (distance > reach || anchor(other) < 0 || other.same_sample(one)) {
            continue;
        }
        int place = near.size < most ? near.size++ : most;
        for (; place > 1 && distances[place - 1] > distance; --place) {
            if (place < most) {
                near.members[place] = near.members[place - 1];
                distances[place] = distances[place - 1];
            }
        }
        if (place < most) {
            near.members[place] = other;
            distances[place] = distance;
        }
    }
    return near;
}

template <class T>
void impulse_remover<T>::fit(const workspace& block, group& trial) {
    symbol_trial<T> rows;
    const int size = rows.unknowns = trial.size;

    // A row for each output under a strong tap, then one for each impulse's own size.
    std::array<int, symbol_trial<T>::max_rows> where;
    std::array<bool, outputs> taken{};
    int count = 0;
    float before = 0;
    for (int i = 0; i < size; ++i) {
        const response& shape = d_responses[trial.members[i].phase];
        for (int n = 0; n < shape.strong_count; ++n) {
            const int k = first_output(trial.members[i]) + shape.strongest[n];
            if (k >= 0 && k < outputs && !taken[k]) {
                taken[k] = true;
                before += d_costs[k];
                rows.base[count] = block.y[k];
                where[count++] = k;
            }
        }
    }
    const int total = count + size;
    for (int i = 0; i < size; ++i) {
        const hit& one = trial.members[i];
        const response& shape = d_responses[one.phase];
        for (int r = 0; r < count; ++r) {
            const int j = where[r] - first_output(one);
            rows.slope[i][r] = j >= 0 && j < d_layout.span ? shape.values[j] : T{};
        }
        std::fill_n(&rows.slope[i][count], size, T{});
        rows.slope[i][count + i] = -shape.peak;
        rows.base[count + i] = one.removed * block.turn[first_output(one)] * shape.peak;
        before -= one.blanked || one.solved ? 0 : new_hit_cost<T>;
    }

    // Eliminate, so that the unknowns become the symbols under the strongest taps.
    std::array<T, most_together> anchored{};
    for (int i = 0; i < size; ++i) {
        const int free = count - i;
        T* column = rows.slope[i];
        const auto weaker = [](T a, T b) { return power(a) < power(b); };
        const int pivot =
            int(std::max_element(column, column + std::max(free, 0), weaker) - column);
        if (free <= 0 || power(column[pivot]) < 1e-4F * power(d_responses[0].peak) + 1e-12F) {
            return;
        }
        const T inverse = conjugate(column[pivot]) / power(column[pivot]);
        std::for_each(column, column + total, [inverse](T& value) { value *= inverse; });
        for (int other = 0; other < size; ++other) {
            const T share = rows.slope[other][pivot];
            for (int r = 0; other != i && r < total; ++r) {
                rows.slope[other][r] -= share * column[r];
            }
        }
        anchored[i] = rows.base[pivot];
        for (int other = 0; other < size; ++other) {
            rows.slope[other][pivot] = rows.slope[other][free - 1];
        }
        rows.base[pivot] = rows.base[free - 1];
    }
    rows.rows = rows.outputs = count - size;
    std::array<std::array<T, most_together>, most_together> to_size;
    for (int i = 0; i < size; ++i) {
        for (int l = 0; l < size; ++l) {
            to_size[i][l] = rows.slope[l][count + i];
        }
        if (!trial.members[i].erased) {
            const float sharp = power(rows.base[count + i]) * d_sharpness;
            before += sharp > 0 ? size_weight * std::log2(1 + sharp) : 0;
            for (int l = 0; l < size; ++l) {
                rows.slope[l][rows.rows] = to_size[i][l];
            }
            rows.base[rows.rows++] = rows.base[count + i];
        }
    }
    std::array<planar<T>, most_together> choices;
    int choice_count = 1;
    for (int i = 0; i < size; ++i) {
        for (int r = 0; r < rows.rows; ++r) {
            rows.base[r] -= rows.slope[i][r] * anchored[i];
        }
        choices[i] = d_choices[i].view();
        choice_count *= int(d_symbols.points.points().size());
    }

    const trial_result best = d_ops.best_symbols(d_symbols.points, rows, choices.data(),
                                                 choice_count, d_sharpness, size_weight);
    const int slicing =
        d_symbols.points.as_grid() ? 1 : 1 + int(d_symbols.points.points().size()) / 8;
    d_budget -= (choice_count * slicing + 100) * rows.rows;

    float left = best.cost;
    for (int i = 0; i < size; ++i) {
        const hit& one = trial.members[i];
        const float peak = d_responses[one.phase].peak;
        T change{};
        for (int l = 0; l < size; ++l) {
            change -= to_size[i][l] * (anchored[l] - choices[l][best.best]);
        }
        trial.change[i] = change * conjugate(block.turn[first_output(one)]) / peak;
        if (!one.erased) {
            left -= size_weight *
                    std::log2(1 + power((one.removed + trial.change[i]) * peak) * d_sharpness);
        }
    }
    trial.gain = before - best.cost;
    trial.margin = best.margin;
    trial.quiet = left < 0.5F * float(rows.outputs);
}

template <class T>
void impulse_remover<T>::subtract(const workspace& block, hit& one, T change) {
    const planar<T> y = block.y + first_output(one);
    d_ops.combine(1, y, -change * block.turn[first_output(one)],
                  d_responses[one.phase].values.view(), y, d_layout.span);
    const planar<T> row = block.rows[one.phase].view() + d_layout.past;
    row.set(one.at, row[one.at] - change);
    one.removed += change;
}

/// Whether, after `change`, what is removed could be plain noise.
template <class T>
bool impulse_remover<T>::negligible(const hit& one, T change) const {
    return !one.erased &&
           power((one.removed + change) * d_responses[one.phase].peak) * d_sharpness < 3;
}

template <class T>
bool impulse_remover<T>::convincing(const group& trial) const {
    const hit& first = trial.members[0];
    return trial.quiet &&
           ((trial.gain > 6 && trial.margin > 1) || (first.blanked && power(first.removed) > 4));
}

/// Whether a whole side of `centre` is loud, as at the edge of a burst.
template <class T>
bool impulse_remover<T>::crowded(int centre) const {
    constexpr int width = 12;
    const auto all_loud = [this](int first) {
        first = std::clamp(first, 0, outputs - width);
        return d_ops.count_below(d_costs.view().re + first, width, loud<T>) < 2;
    };
    return all_loud(centre + reach) || all_loud(centre - reach - width + 1);
}

template <class T>
void impulse_remover<T>::apply(const workspace& block, const group& chosen) {
    d_evidence +=
        float(convincing(chosen) && !chosen.members[0].erased && !chosen.members[0].solved);
    int first = outputs;
    int last = 0;
    for (int i = 0; i < chosen.size; ++i) {
        const hit& member = chosen.members[i];
        auto known = std::find_if(d_hits.begin(), d_hits.end(),
                                  [&member](const hit& one) { return one.same_sample(member); });
        hit& one = known == d_hits.end() ? d_hits.emplace_back(member) : *known;
        subtract(block, one, chosen.change[i]);
        one.solved = true;
        one.confidence = std::min(chosen.margin / 3, chosen.quiet ? 1.0F : 0.7F);
        first = std::min(first, first_output(one));
        last = std::max(last, first_output(one) + d_layout.span);
    }
    update_costs(block, first, last);
}

/// Applies the change that best explains the loud output at `centre`; false if none helps.
template <class T>
bool impulse_remover<T>::explain(const workspace& block, int centre) {
    // Only a link full of impulses explains such a stretch.
    if (d_evidence < 4 * enough_evidence && crowded(centre)) {
        return false;
    }
    group best;
    const auto settles = [&best] { return best.quiet && best.gain > least_gain; };
    // Tries an impulse under `output` on each phase: with its neighbours, or added to `others`.
    const auto try_under = [&](int output, const group* others) {
        for (int phase = 0; phase < d_layout.sps && d_budget > 0 && output >= 0; ++phase) {
            const hit one = hit_under(phase, output);
            if (one.at < -d_layout.past || one.at >= outputs + d_layout.future ||
                (others != nullptr && others->has(one))) {
                continue;
            }
            group trial = others != nullptr ? others->with(one) : around(one, d_most_guessed);
            fit(block, trial);
            if (trial.gain > best.gain && (others == nullptr || trial.quiet)) {
                best = trial;
            }
        }
    };
    for (const int shift : {0, 1, -1, 2, -2, 3, -3}) {
        if (!settles()) {
            try_under(centre + shift, nullptr);
        }
    }
    // Two impulses side by side each spoil the other's fit, so neither shows alone.
    const group single = best;
    for (const int shift : {1, -1, 2, -2}) {
        if (!settles() && single.size > 0 && single.size < d_most_guessed) {
            try_under(anchor(single.members[0]) + shift, &single);
        }
    }
    if (best.gain <= least_gain || (d_evidence < enough_evidence && !convincing(best))) {
        return false;
    }
    apply(block, best);
    return true;
}

template <class T>
void impulse_remover<T>::search_all(const workspace& block) {
    d_budget = block_budget;
    for (std::size_t n = 0; n < d_hits.size() && d_budget > 0; ++n) {
        if (!d_hits[n].solved && anchor(d_hits[n]) >= 0 && anchor(d_hits[n]) < searched + reach) {
            group trial = around(d_hits[n], d_most_known);
            fit(block, trial);
            if (trial.gain > -1 &&
                (d_evidence >= enough_evidence || d_hits[n].erased || convincing(trial) ||
                 (trial.quiet && negligible(d_hits[n], trial.change[0])))) {
                apply(block, trial);
            }
        }
    }
    const float* costs = d_costs.view().re;
    for (int k = 0, tries = 0; d_budget > 0 && !swamped();) {
        const int next = k + d_ops.find_above(costs + k, searched - k, loud<T>);
        if (next >= searched) {
            break;
        }
        tries = next > k + reach ? 0 : tries;
        const int centre = int(std::max_element(costs + next, costs + next + reach + 1) - costs);
        if (++tries <= 5 && explain(block, centre)) {
            k = std::max(next - reach, k);
        } else {
            k = centre + 2;
            tries = 0;
        }
    }
}

/// Refits the amplitude on every strong tap, so that no output is left exactly on its symbol.
template <class T>
void impulse_remover<T>::polish(const workspace& block, hit& one) {
    const response& shape = d_responses[one.phase];
    T pull{};
    float energy = 1e-20F;
    for (int n = 0; n < shape.strong_count; ++n) {
        const int k = first_output(one) + shape.strongest[n];
        if (k >= 0 && k < outputs && d_costs[k] < loud<T>) {
            const T tap = shape.values[shape.strongest[n]];
            pull += (block.y[k] - d_symbols.points.nearest(block.y[k])) * conjugate(tap);
            energy += power(tap);
        }
    }
    subtract(block, one,
             pull * conjugate(block.turn[first_output(one)]) / std::max(energy, power(shape.peak)));
}

template <class T>
int impulse_remover<T>::clean(const workspace& block, bool search) {
    d_prepared = false;
    d_evidence *= 0.98F;
    d_sharpness = 1 / (4 * block.fitted.noise);
    update_costs(block, 0, outputs);
    const bool any_loud = d_ops.find_above(d_costs.view().re, searched, loud<T>) < searched;
    if (d_hits.empty() && !any_loud) {
        return 0;
    }
    prepare(block);
    if (search && d_rebuildable) {
        search_all(block);
    }
    int found = 0;
    for (hit& one : d_hits) {
        if (!one.final && anchor(one) < settled) {
            one.final = true;

            if (one.solved) {
                polish(block, one);
            }
            if (one.solved && negligible(one, 0)) {
                subtract(block, one, -one.removed);
                one.confidence = 1;
            } else {
                ++found;
            }
        }
    }
    return found;
}

template <class T>
void impulse_remover<T>::rate(float* reliability) const {
    std::fill_n(reliability, block_symbols, 1.0F);
    if (!d_prepared) {
        return;
    }
    const auto lower = [reliability](int k, float to) {
        if (k >= 0 && k < block_symbols) {
            reliability[k] = std::min(reliability[k], to);
        }
    };
    // An error of the size of the signal in one sample endangers the outputs under these taps.
    const float dangerous = power(d_symbols.points.spacing() / 3);
    for (const hit& one : d_hits) {
        const response& shape = d_responses[one.phase];
        for (int n = 0; n < shape.strong_count && one.confidence < 1; ++n) {
            if (n == 0 || (!one.solved && power(shape.values[shape.strongest[n]]) > dangerous)) {
                lower(first_output(one) + shape.strongest[n], one.confidence);
            }
        }
    }
    // Outputs that stay far from every point, against both the noise and the spacing.
    const float far = std::max(loud<T> + 0.6F, std::log2(1 + d_sharpness * dangerous / 2));
    const float* costs = d_costs.view().re;
    for (int k = 0; (k += d_ops.find_above(costs + k, settled - k, far)) < settled; ++k) {
        lower(k, 0);
        lower(k - 1, d_rebuildable ? 0.4F : 1);
        lower(k + 1, d_rebuildable ? 0.4F : 1);
    }
}

template <class T>
void impulse_remover<T>::restore(const workspace& block) {
    for (const hit& one : d_hits) {
        const planar<T> y = block.y + first_output(one);
        d_ops.combine(1, y, one.removed * block.turn[first_output(one)],
                      d_responses[one.phase].values.view(), y, d_layout.span);
    }
}

template <class T>
void impulse_remover<T>::advance() {
    for (hit& one : d_hits) {
        one.at -= block_symbols;
    }
    const auto gone = [this](const hit& one) { return one.at < -d_layout.past; };
    d_hits.erase(std::remove_if(d_hits.begin(), d_hits.end(), gone), d_hits.end());
}

template class impulse_remover<float>;
template class impulse_remover<cfloat>;

} // namespace gr::correntropy::dsp
