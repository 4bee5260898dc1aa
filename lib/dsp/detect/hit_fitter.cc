// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detect/hit_fitter.h"

#include "dsp/core/rough_math.h"

#include <numeric>

namespace gr::correntropy::dsp {
namespace {

// The misfit that a new impulse must remove to be believed.
template <class T>
constexpr float new_hit_cost = is_complex<T> ? 1.0F : 1.3F;
// Small impulses are likelier than large ones, so an impulse's own size counts as misfit too.
constexpr float size_weight = 0.25F;

/// Sorts the first `count` places by insertion, since the order seldom changes much.
template <class T>
void bring_strongest_forward(view<T> values, int count, std::vector<int>& order) {
    for (int n = 1; n < int(order.size()); ++n) {
        const float own = power(values[order[n]]);
        for (int at = n, to = std::min(n, count) - 1; to >= 0 && own > power(values[order[to]]);
             at = to--) {
            std::swap(order[at], order[to]);
        }
    }
}

} // namespace

template <class T>
hit_fitter<T>::hit_fitter(const link_setup<T>& setup)
    : d_ops(setup.ops), d_symbols(setup.symbols), d_layout(setup.layout),
      d_strong_count(std::min(d_layout.columns, strong_taps)),
      d_responses(d_layout.rows,
                  response{buffer<T>(d_layout.columns + 1), std::vector<int>(d_layout.columns)}),
      d_turn(d_layout.columns) {
    for (response& one : d_responses) {
        std::iota(one.strongest.begin(), one.strongest.end(), 0);
    }
    const std::vector<T>& points = d_symbols.points.points();
    const int count = int(points.size());
    const int unknowns = largest_group(most_choices);
    const int choices = int(std::lround(std::pow(count, unknowns)));
    for (int i = 0, period = 1; i < unknowns; ++i, period *= count) {
        d_choices[i] = buffer<T>(choices);
        for (int n = 0; n < choices; ++n) {
            d_choices[i].set(n, points[n / period % count]);
        }
    }
}

template <class T>
int hit_fitter<T>::largest_group(int choices) const {
    const auto points = std::int64_t(d_symbols.points.points().size());
    int size = 1;
    for (std::int64_t count = points * points;
         count <= std::min(choices, most_choices) && size < capacity; count *= points) {
        ++size;
    }
    return size;
}

template <class T>
void hit_fitter<T>::prepare(const symbol_block<T>& block, view<T> taps, bool rank) {
    const int columns = d_layout.columns;
    d_spread = rank ? 0 : d_spread;
    if constexpr (is_complex<T>) {
        d_ops.phasors(0, float(-block.carrier.frequency), d_turn.all(), columns);
    }
    for (int row = 0; row < d_layout.rows; ++row) {
        response& one = d_responses[row];
        const view<T> own = taps + row * d_layout.stride;
        const span<T> values = one.values.all();
        for (int j = 0; j < columns; ++j) {
            values.set(j, own[columns - 1 - j]);
        }
        if constexpr (is_complex<T>) {
            d_ops.multiply(values, d_turn.all(), values, columns);
        }
        if (rank) {
            bring_strongest_forward<T>(values, d_strong_count, one.strongest);
        }
        const T strongest = values[one.strongest[0]];
        one.peak = std::sqrt(power(strongest));
        const T inverse = conjugate(strongest) / (power(strongest) + 1e-30F);
        one.spread = 0;
        for (int n = 1; n < d_strong_count; ++n) {
            one.ratios[n] = values[one.strongest[n]] * inverse;
            one.spread += power(one.ratios[n]);
        }
        d_spread = rank ? std::max(d_spread, one.spread) : d_spread;
        one.ratios[0] = -one.peak * inverse;
    }
    // A wrong guess must show in the neighbours, and right decisions must be the rule.
    const float contrast = power(d_symbols.points.spacing()) / block.noise;
    d_can_rebuild = contrast * d_spread > 2 && contrast > 14;
}

/// Makes a row of each output under a strong tap, then one of each impulse's own size, all linear
/// in the changes of amplitude. Returns the outputs' present misfit.
template <class T>
float hit_fitter<T>::gather(const symbol_block<T>& block, view<float> misfits,
                            const hit_group<T>& group, symbol_trial<T>& trial) const {
    std::array<int, symbol_trial<T>::max_rows> where; // NOLINT(*-member-init)
    std::array<bool, block_outputs> taken{};
    const view<T> y = block.y();
    int count = 0;
    float misfit = 0;
    for (int i = 0; i < group.size; ++i) {
        const hit<T>& one = group.members[i];
        for (int n = 0; n < d_strong_count; ++n) {
            const int k = first_output(one) + response_to(one).strongest[n];
            if (k >= 0 && k < block_outputs) {
                // Written so that overlaps, which are as good as random, cost no branch.
                const int fresh = taken[k] ? 0 : 1;
                taken[k] = true;
                misfit += misfits[k] * float(fresh);
                trial.base[count] = y[k];
                where[count] = k;
                count += fresh;
            }
        }
    }
    for (int i = 0; i < group.size; ++i) {
        const hit<T>& one = group.members[i];
        const response& shape = response_to(one);
        const view<T> values = shape.values.all();
        for (int r = 0; r < count; ++r) {
            // Past the taps there is a zero.
            trial.slope[i][r] = values[int(
                std::min(unsigned(where[r] - first_output(one)), unsigned(d_layout.columns)))];
        }
        for (int l = 0; l < group.size; ++l) {
            trial.slope[i][count + l] = l == i ? -shape.peak : 0;
        }
        trial.base[count + i] = one.removed * block.turn()[first_output(one)] * shape.peak;
    }
    trial.unknowns = group.size;
    trial.outputs = count;
    trial.rows = count + group.size;
    return misfit;
}

/// Gauss-Jordan steps that swap each unknown amplitude for the symbol at its strongest output.
/// Those outputs become the origin and leave the rows. False if the impulses can't be told apart.
template <class T>
bool hit_fitter<T>::eliminate(symbol_trial<T>& trial) {
    for (int i = 0; i < trial.unknowns; ++i) {
        T* const column = trial.slope[i];
        int pivot = 0;
        float greatest = 0;
        for (int r = 0; r < trial.outputs; ++r) {
            pivot = power(column[r]) > greatest ? r : pivot;
            greatest = std::max(greatest, power(column[r]));
        }
        if (greatest < 1e-8F) {
            return false;
        }
        const T inverse = conjugate(column[pivot]) / greatest;
        const int last = --trial.outputs;
        trial.origin[i] = trial.base[pivot];
        trial.base[pivot] = trial.base[last];
        for (int r = 0; r < trial.rows; ++r) {
            column[r] *= inverse;
        }
        for (int other = 0; other < trial.unknowns; ++other) {
            const T share = trial.slope[other][pivot];
            for (int r = 0; other != i && r < trial.rows; ++r) {
                trial.slope[other][r] -= share * column[r];
            }
        }
        for (int other = 0; other < trial.unknowns; ++other) {
            trial.slope[other][pivot] = trial.slope[other][last];
        }
    }
    return true;
}

/// What gather() and eliminate() give for one impulse, which is the usual case.
template <class T>
float hit_fitter<T>::gather_lone(const symbol_block<T>& block, view<float> misfits,
                                 const hit<T>& one, symbol_trial<T>& trial) const {
    const response& shape = response_to(one);
    const view<T> y = block.y();
    float misfit = misfits[anchor(one)];
    int count = 0;
    for (int n = 1; n < d_strong_count; ++n) {
        const int k = first_output(one) + shape.strongest[n];
        if (k >= 0 && k < block_outputs) {
            misfit += misfits[k];
            trial.base[count] = y[k];
            trial.slope[0][count++] = shape.ratios[n];
        }
    }
    trial.origin[0] = y[anchor(one)];
    trial.base[count + 1] = one.removed * block.turn()[first_output(one)] * shape.peak;
    trial.slope[0][count + 1] = shape.ratios[0];
    trial.unknowns = 1;
    trial.outputs = count;
    return misfit;
}

template <class T>
int hit_fitter<T>::fit(const symbol_block<T>& block, view<float> misfits,
                       hit_group<T>& group) const {
    const float sharpness = 1 / (4 * block.noise);
    const auto size_misfit = [sharpness](T size) {
        return size_weight * rough_log2(1 + power(size) * sharpness);
    };
    symbol_trial<T> trial; // NOLINT(*-member-init)
    const hit<T>& lead = group.members[0];
    // The tap that was last ranked strongest may be 0, and amplitudes are measured by it.
    if (std::any_of(&lead, &lead + group.size,
                    [this](const hit<T>& one) { return response_to(one).peak <= 1e-4F; })) {
        return d_strong_count;
    }
    const bool lone = group.size == 1 && anchor(lead) >= 0 && anchor(lead) < block_outputs;
    float before =
        lone ? gather_lone(block, misfits, lead, trial) : gather(block, misfits, group, trial);
    if (!lone && !eliminate(trial)) {
        return trial.rows;
    }
    const int sizes = trial.outputs + group.size; // where the rows of sizes start

    // Close the gap that the anchors left. An erased sample's size means nothing.
    std::array<std::array<T, capacity>, capacity> size_slope{};
    trial.rows = trial.outputs;
    for (int i = 0; i < group.size; ++i) {
        const hit<T>& one = group.members[i];
        before -= one.blanked || one.solved ? 0 : new_hit_cost<T>;
        before += one.erased ? 0 : size_misfit(trial.base[sizes + i]);
        trial.base[trial.rows] = trial.base[sizes + i];
        for (int l = 0; l < group.size; ++l) {
            trial.slope[l][trial.rows] = size_slope[i][l] = trial.slope[l][sizes + i];
        }
        trial.rows += one.erased ? 0 : 1;
    }
    const auto points = int(d_symbols.points.points().size());
    std::array<view<T>, capacity> choices;
    int count = 1;
    for (int i = 0; i < group.size; ++i, count *= points) {
        choices[i] = d_choices[i].all();
    }

    const trial_result best = d_trials.best_symbols(d_symbols.points, trial, choices.data(), count,
                                                    sharpness, size_weight);

    float left = best.cost;
    for (int i = 0; i < group.size; ++i) {
        const hit<T>& one = group.members[i];
        T change{};
        for (int l = 0; l < group.size; ++l) {
            change += size_slope[i][l] * (choices[l][best.best] - trial.origin[l]);
        }
        const float peak = response_to(one).peak;
        group.change[i] = change * conjugate(block.turn()[first_output(one)]) / peak;
        left -= one.erased ? 0 : size_misfit((one.removed + group.change[i]) * peak);
    }
    group.gain = before - best.cost;
    group.margin = best.margin;
    group.quiet = left < 0.4F * float(trial.outputs);
    return (count * (d_symbols.points.as_grid() ? 1 : 1 + points / 8) + 100) * trial.rows;
}

template <class T>
void hit_fitter<T>::add_to_outputs(symbol_block<T>& block, const hit<T>& one, T amplitude) const {
    const span<T> y = block.y() + first_output(one);
    d_ops.combine(1, y, amplitude * block.turn()[first_output(one)], response_to(one).values.all(),
                  y, d_layout.columns);
}

template <class T>
void hit_fitter<T>::subtract(symbol_block<T>& block, hit<T>& one, T change) const {
    add_to_outputs(block, one, -change);
    const span<T> row = block.rows[one.row].all() + d_layout.past;
    row.set(one.at, row[one.at] - change);
    one.removed += change;
}

template class hit_fitter<float>;
template class hit_fitter<cfloat>;

} // namespace gr::correntropy::dsp
