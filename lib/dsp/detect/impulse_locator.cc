// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detect/impulse_locator.h"

#include "dsp/core/positive_solver.h"
#include "dsp/core/rough_math.h"
#include "dsp/model/symbol_block.h"

namespace gr::correntropy::dsp {
namespace {

// Impulses are taken to have ten times the signal's power.
constexpr float impulse_precision = 0.1F;
// A sample that explains a surprise to within this log-likelihood of the best is given up too, and
// the symbols then tell which it was.
constexpr float lookalike_gap = 2;
constexpr float spread_gain = gain_for(256);

} // namespace

template <class T>
impulse_locator<T>::impulse_locator(const array_ops<T>& ops, int rows, int length)
    : d_ops(ops), d_rows(rows), d_length(length), d_size(round_up(rows * length, max_lanes)),
      d_surprises(d_size), d_left(d_size), d_precisions(d_size), d_scores(d_size),
      d_directions(most_suspects * d_size) {}

/// One step of a Cholesky factorization, after `place` others.
template <class T>
void impulse_locator<T>::give_up(const suspect& one, int place) {
    const int own = index_of(one);
    const span<T> direction = d_directions.all() + place * d_size;
    direction.clear(d_size);
    for (int row = 0; row < d_rows; ++row) {
        const int last = std::min(one.at + d_plan->surprise_reach, d_length - 1);
        for (int k = std::max(one.at - d_plan->surprise_reach, 0); k <= last; ++k) {
            direction.set(row * d_length + k, d_plan->surprise[row].at(one.row, one.at - k));
        }
    }
    for (int n = 0; n < place; ++n) {
        const view<T> earlier = d_directions.all() + n * d_size;
        d_ops.combine(1, direction, -conjugate(earlier[own]), earlier, direction, d_size);
    }
    const float scale = 1 / std::sqrt(std::max(d_precisions[own], 0.0F) + impulse_precision);
    d_ops.scale(scale, direction, direction, d_size);
    d_ops.combine(1, d_left.all(), -d_left[own] * scale, direction, d_left.all(), d_size);
    for (int k = 0; k < d_size; ++k) {
        d_precisions[k] -= power(direction[k]);
    }
    d_precisions[own] = -no_limit;
}

template <class T>
void impulse_locator<T>::give_up_all(const std::vector<suspect>& suspects, int spared) {
    d_left.all().copy_from(d_surprises.all(), d_size);
    for (int row = 0; row < d_rows; ++row) {
        std::fill_n(&d_precisions[row * d_length], d_length,
                    std::real(d_plan->surprise[row].at(row, 0)));
    }
    for (int n = 0, place = 0; n < int(suspects.size()); ++n) {
        if (n != spared) {
            give_up(suspects[n], place++);
        }
    }
}

/// Returns the index of the best.
template <class T>
int impulse_locator<T>::score() {
    constexpr float ln_2 = 0.693F;
    const int count = d_rows * d_length;
    const view<T> left = d_left.all();
    for (int k = 0; k < count; ++k) {
        const float precision = std::abs(d_precisions[k]) + impulse_precision;
        d_scores[k] = half_dimensions<T> * (power(left[k]) / (precision * d_spread) -
                                            ln_2 * rough_log2(precision / impulse_precision));
    }
    return int(std::max_element(d_scores.begin(), d_scores.begin() + count) - d_scores.begin());
}

/// The first choices were made without the later ones. So each suspect in turn is spared, and the
/// best sample near it takes its place, or none does.
template <class T>
void impulse_locator<T>::reconsider(std::vector<suspect>& suspects, float odds) {
    std::vector<suspect> lookalikes;
    for (int n = 0; n < int(suspects.size()); ++n) {
        if (suspects[n].certain) {
            continue;
        }
        give_up_all(suspects, n);
        const int best = score();
        if (d_scores[best] < odds) {
            suspects.erase(suspects.begin() + n--);
            continue;
        }
        suspects[n] = at_index(best);
        for (int k = 0; k < d_rows * d_length; ++k) {
            if (k != best && d_scores[k] > d_scores[best] - lookalike_gap &&
                std::abs(k % d_length - suspects[n].at) < d_plan->surprise_reach / 2) {
                lookalikes.push_back(at_index(k));
            }
        }
    }
    for (const suspect& one : lookalikes) {
        const auto same = [&](const suspect& other) { return index_of(other) == index_of(one); };
        if (suspects.size() < most_suspects &&
            std::none_of(suspects.begin(), suspects.end(), same)) {
            suspects.push_back(one);
        }
    }
}

template <class T>
void impulse_locator<T>::find_changes(std::vector<suspect>& suspects) const {
    const int count = int(suspects.size());
    std::vector<wide<T>> coupling(std::size_t(count) * count);
    // The changes, then the columns of the inverse, whose diagonal has the variances.
    std::vector<wide<T>> solved(coupling.size() + count);
    for (int j = 0; j < count; ++j) {
        const suspect& moved = suspects[j];
        for (int i = j; i < count; ++i) {
            const suspect& other = suspects[i];
            coupling[j * count + i] =
                d_plan->surprise[other.row].at(moved.row, moved.at - other.at);
        }
        coupling[j * count + j] += impulse_precision;
        solved[j] = -d_surprises[index_of(moved)];
        solved[(j + 1) * count + j] = 1;
    }
    if (solve_positive(coupling.data(), count, solved.data(), count + 1)) {
        for (int j = 0; j < count; ++j) {
            suspects[j].change = T(solved[j]);
            suspects[j].variance = float(std::real(solved[(j + 1) * count + j]));
        }
    }
}

template <class T>
void impulse_locator<T>::locate(const sequence_plan<T>& plan, const input_rows<T>& rows, int first,
                                float odds, std::vector<suspect>& suspects) {
    d_plan = &plan;
    for (int row = 0; row < d_rows; ++row) {
        plan.surprise[row].apply(d_ops, rows, first, d_surprises.all() + row * d_length, d_length);
    }
    give_up_all(suspects);
    for (int best = score(); d_scores[best] > odds && suspects.size() < most_suspects;
         best = score()) {
        give_up(at_index(best), int(suspects.size()));
        suspects.push_back(at_index(best));
    }
    // A plan that is still rough is surprised by everything.
    float seen = 0;
    for (int k = 0; k < d_rows * d_length; ++k) {
        seen += power(d_left[k]) / (std::abs(d_precisions[k]) + impulse_precision);
    }
    seen = std::min(seen / float(d_rows * d_length), 4 * d_spread);
    if (!suspects.empty()) {
        reconsider(suspects, odds);
    }
    if (!suspects.empty()) {
        find_changes(suspects);
    }
    d_spread = std::max(d_spread + spread_gain * (seen - d_spread), 1.0F);
}

template class impulse_locator<float>;
template class impulse_locator<cfloat>;

} // namespace gr::correntropy::dsp
