// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detect/sequence_search.h"

#include "dsp/core/sample_store.h"
#include "dsp/model/output_law.h"

namespace gr::correntropy::dsp {
namespace {

// A rival with less chance than this is left to the symbol's matched filter.
constexpr float least_chance = 1e-6F;
// A point's neighbours lie within this many times the squared distance of its nearest.
constexpr float farthest_neighbour = 1.9F;
// Variances in the fit of a soft value: of the matched filter's value, against its noise, and of
// its precision, against that squared; of a rival's odds, and the same against their square.
constexpr float value_doubt = 0.5F;
constexpr float precision_doubt = 0.1F;
constexpr float odds_doubt = 0.02F;
constexpr float relative_odds_doubt = 0.02F;
// The fitted precision stays within these shares of the matched filter's.
constexpr float least_precision = 1.0F / 30;
constexpr float most_precision = 1.5F;
// A tie between two points explains a variance of about this many squared spacings.
constexpr float tie_variance = 0.1F;

/// Least squares for a value and a precision under which rivals have the odds that they should.
/// Its unknowns are the precision times the value's offset from the best point, and the precision.
template <class T>
class odds_fit {
public:
    odds_fit(T offset, float precision)
        : d_state{precision * std::real(offset), precision * std::imag(offset), precision} {
        for (int i = 0; i < 3; ++i) {
            for (int j = 0; j < 3; ++j) {
                d_doubt[i][j] = precision_doubt * d_state[i] * d_state[j];
            }
        }
        d_doubt[0][0] += value_doubt * precision;
        d_doubt[1][1] += value_doubt * precision;
    }

    /// The point that lies `apart` from the best is less likely by exp(-`odds`).
    void add(T apart, float odds) {
        const std::array<float, 3> slope{-2 * std::real(apart), -2 * std::imag(apart),
                                         power(apart)};
        std::array<float, 3> pull{};
        float spread = odds_doubt + relative_odds_doubt * odds * odds;
        float miss = odds;
        for (int i = 0; i < 3; ++i) {
            pull[i] =
                d_doubt[i][0] * slope[0] + d_doubt[i][1] * slope[1] + d_doubt[i][2] * slope[2];
            spread += pull[i] * slope[i];
            miss -= slope[i] * d_state[i];
        }
        for (int i = 0; i < 3; ++i) {
            const float gain = pull[i] / spread;
            d_state[i] += gain * miss;
            for (int j = 0; j < 3; ++j) {
                d_doubt[i][j] -= gain * pull[j];
            }
        }
    }

    /// The best one if the precision is this.
    T offset(float precision) const {
        const float shift = (precision - d_state[2]) / std::max(d_doubt[2][2], 1e-20F);
        return as_sample<T>(
                   {d_state[0] + shift * d_doubt[0][2], d_state[1] + shift * d_doubt[1][2]}) /
               precision;
    }
    float precision() const { return d_state[2]; }

private:
    std::array<float, 3> d_state;
    std::array<std::array<float, 3>, 3> d_doubt{};
};

} // namespace

template <class T>
sequence_search<T>::sequence_search(const constellation<T>& points, int taps, int width)
    : d_points(&points), d_taps(taps), d_beam(points, {taps, width}),
      d_chances(points.points().size()) {
    start();
}

template <class T>
void sequence_search<T>::start(view<T> history) {
    d_beam.start(history);
    drop(pending());
    d_found.assign(d_taps, {});
    for (int age = 0; age < std::min(history.size(), d_taps); ++age) {
        d_found[d_taps - 1 - age].point = d_found[d_taps - 1 - age].mean = history[age];
    }
}

template <class T>
void sequence_search<T>::set_row(view<T> row) {
    expect_in_range(row.size() <= d_taps);
    d_beam.set_row(row);
    d_row = int(d_rows.size());
    d_rows.resize(d_row + row.size());
    for (int d = 0; d < row.size(); ++d) {
        d_rows[d_row + d] = row[d];
    }
}

template <class T>
float sequence_search<T>::push(const T& target, const T* known) {
    const float likelihood = d_beam.step(target, known);
    step& made = d_steps.emplace_back();
    made.target = target;
    made.known = known != nullptr ? *known : erased_sample<T>;
    made.row = d_row;
    made.length = int(d_rows.size()) - d_row;
    made.first_branch = int(d_branches.size());
    for (const auto& branch : d_beam.branches()) {
        d_branches.push_back(branch);
    }
    return likelihood;
}

/// Hands each sequence's weight back along the branches that made it. A branch that the beam had no
/// room for keeps the chance that it had then.
template <class T>
void sequence_search<T>::go_back() {
    constexpr int none = beam<T>::widest;
    std::array<float, none + 1> later{};
    for (int sequence = 0; sequence < d_beam.size(); ++sequence) {
        later[sequence] = d_beam.weight(sequence);
    }
    std::array<std::uint16_t, none * closest_points<T>::most_listed + 1> labels; // NOLINT(*-init)
    for (int k = pending() - 1, end = int(d_branches.size()); k >= 0; --k) {
        if (end == d_steps[k].first_branch + 1) {
            const auto& only = d_branches[--end];
            std::swap(later[0], later[only.parent]);
            const T point =
                usable(d_steps[k].known) ? d_steps[k].known : d_points->points()[only.point];
            d_found[d_taps + k] = {point, point, 0, {}, 0, {}};
            d_doubts[k].count = 0;
            continue;
        }
        std::array<float, none + 1> earlier{};
        later[none] = 1;
        float lost = 0;
        int count = 0;
        for (int n = d_steps[k].first_branch; n < end; ++n) {
            const auto& branch = d_branches[n];
            const float chance = branch.share * later[branch.child];
            lost += branch.child == none ? chance : 0;
            earlier[branch.parent] += chance;
            labels[count] = branch.point;
            count += int(d_chances[branch.point] == 0 && chance > 0);
            d_chances[branch.point] += chance;
        }
        for (int parent = 0; parent < none; ++parent) {
            later[parent] = earlier[parent] * (1 / (1 + lost));
        }
        sum_up(k, labels.data(), count, 1 + lost);
        end = d_steps[k].first_branch;
    }
}

template <class T>
void sequence_search<T>::find_rivals(T point, const std::uint16_t* labels, int count,
                                     doubts& doubt) {
    const T* const points = d_points->points().data();
    const std::uint16_t* const closest = d_beam.closest().to(point);
    for (int n = 1; n < std::min(d_beam.closest().listed(), 2 * dimensions<T> + 1); ++n) {
        const T apart = points[closest[n]] - point;
        if (power(apart) > farthest_neighbour * power(points[closest[1]] - point)) {
            break;
        }
        float level = 0;
        float beyond = 0;
        for (int m = 0; m < count; ++m) {
            const float along = 2 * std::real((points[labels[m]] - point) * conjugate(apart));
            beyond += along > power(apart) ? d_chances[labels[m]] : 0;
            level += std::abs(along) <= power(apart) ? d_chances[labels[m]] : 0;
        }
        if (beyond > least_chance) {
            doubt.rivals[doubt.count++] = {apart, std::log(std::max(level / beyond, 1.0F))};
        }
    }
}

/// Reads and clears the chances of these labels, which add up to `total`.
template <class T>
void sequence_search<T>::sum_up(int k, const std::uint16_t* labels, int count, float total) {
    const T* const points = d_points->points().data();
    doubts& doubt = d_doubts[k];
    T first{};
    float second = 0;
    int best = labels[0];
    for (int n = 0; n < count; ++n) {
        const float chance = d_chances[labels[n]] / total;
        first += chance * points[labels[n]];
        second += chance * power(points[labels[n]]);
        best = d_chances[labels[n]] > d_chances[best] ? labels[n] : best;
    }
    const bool known = usable(d_steps[k].known);
    const T point = known ? d_steps[k].known : points[best];
    d_found[d_taps + k] = {
        point, known ? point : first, std::max(second - power(first), 0.0F), {}, 0, {}};

    doubt.count = 0;
    if (total - d_chances[best] > least_chance && !known && d_beam.soft()) {
        find_rivals(point, labels, count, doubt);
    }
    for (int n = 0; n < count; ++n) {
        d_chances[labels[n]] = 0;
    }
}

/// Returns the longest row's length.
template <class T>
int sequence_search<T>::lay_out_taps() {
    int length = 1;
    for (const step& one : d_steps) {
        length = std::max(length, one.length);
    }
    d_run = round_up(pending(), max_lanes) + max_lanes;
    d_taps_by_lag.make_room(length * d_run);
    const span<T> taps = d_taps_by_lag.all();
    taps.clear(length * d_run);
    for (int k = 0; k < pending(); ++k) {
        const T* const row = d_rows.data() + d_steps[k].row;
        for (int d = 0, end = d_steps[k].length; d < end; ++d) {
            taps.set(d * d_run + k, row[d]);
        }
    }
    return length;
}

/// Of the targets, with the points or with the means for symbols.
template <class T>
void sequence_search<T>::find_errors(T found_symbol<T>::*symbol, int length) {
    d_symbols.make_room(d_taps + d_run);
    d_errors.make_room(d_run);
    for (int k = d_taps + 1 - length; k < d_taps + pending(); ++k) {
        d_symbols.set(k, -(d_found[k].*symbol));
    }
    for (int k = 0; k < pending(); ++k) {
        d_errors.set(k, d_steps[k].target);
    }
    for (int d = 0; d < length; ++d) {
        d_ops->add_product(taps_at(d), d_symbols.all() + (d_taps - d), d_errors.all(), pending());
    }
    (d_errors.all() + pending()).clear(max_lanes);
}

template <class T>
void sequence_search<T>::match(int length) {
    for (growing<T>* sums : {&d_matched, &d_energies}) {
        sums->make_room(d_run);
        d_ops->fill({}, sums->all(), pending());
    }
    for (int d = 0; d < std::min(length, pending()); ++d) {
        const view<T> taps = taps_at(d) + d;
        d_ops->add_conj_product(d_errors.all() + d, taps, d_matched.all(), pending() - d);
        d_ops->add_conj_product(taps, taps, d_energies.all(), pending() - d);
    }
}

/// Starts from the matched filter's output with the neighbours' means taken out. That knows nothing
/// of errors in several symbols at once, so it is then moved to give the rivals their chances.
template <class T>
void sequence_search<T>::soften(int k, found_symbol<T>& symbol) const {
    const float energy = std::real(d_energies[k]);
    const float gain = std::max(energy - 1, 1e-6F);
    const float matched_precision = half_dimensions<T> * gain;
    T offset = (d_matched[k] + energy * symbol.mean) / gain - symbol.point;
    float precision = matched_precision;

    if (const doubts& doubt = d_doubts[k]; doubt.count > 0) {
        const float stray = symbol.variance - tie_variance * power(d_points->spacing());
        precision = half_dimensions<T> / (1 / gain + std::max(stray, 0.0F));
        odds_fit<T> fit(offset, precision);
        for (int n = 0; n < doubt.count; ++n) {
            fit.add(doubt.rivals[n].apart, doubt.rivals[n].odds);
        }
        precision = std::clamp(fit.precision(), least_precision * matched_precision,
                               most_precision * matched_precision);
        offset = fit.offset(precision);
    }
    symbol.value = symbol.point + offset;
    symbol.noise = half_dimensions<T> / precision;
}

template <class T>
void sequence_search<T>::take(int count, found_symbol<T>* out) {
    d_found.resize(d_taps + pending());
    d_doubts.resize(pending());
    go_back();
    const int length = lay_out_taps();
    find_errors(&found_symbol<T>::mean, length);
    match(length);
    find_errors(&found_symbol<T>::point, length);
    for (int k = 0; k < count; ++k) {
        out[k] = d_found[d_taps + k];
        out[k].error = d_errors[k];
        soften(k, out[k]);
    }
    d_found.erase(d_found.begin(), d_found.begin() + count);
    drop(count);
}

template <class T>
void sequence_search<T>::drop(int count) {
    const bool all = count == pending();
    const int rows = all ? d_row : d_steps[count].row;
    const int branches = all ? int(d_branches.size()) : d_steps[count].first_branch;
    d_rows.erase(d_rows.begin(), d_rows.begin() + rows);
    d_branches.erase(d_branches.begin(), d_branches.begin() + branches);
    d_steps.erase(d_steps.begin(), d_steps.begin() + count);
    d_row -= rows;
    for (step& one : d_steps) {
        one.row -= rows;
        one.first_branch -= branches;
    }
}

template <class T>
double sequence_search<T>::run(view<T> targets, view<T> rows, int row_stride, const T* known,
                               found_symbol<T>* out) {
    double evidence = 0;
    for (int k = 0; k < targets.size(); ++k) {
        if (k == 0 || row_stride != 0) {
            set_row((rows + k * row_stride).first(d_taps));
        }
        const bool is_known = known != nullptr && usable(known[k]);
        evidence += std::log(push(targets[k], is_known ? known + k : nullptr) + 1e-30F);
    }
    take(pending(), out);
    return evidence;
}

template class sequence_search<float>;
template class sequence_search<cfloat>;

} // namespace gr::correntropy::dsp
