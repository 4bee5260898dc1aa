// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/rules/filter/decision_feedback.h"

#include <limits>

namespace gr::correntropy::dsp {

template <class T>
decision_feedback<T>::decision_feedback(const constellation<T>& points, int taps)
    : d_points(&points), d_taps(taps), d_small_error(power(points.spacing() / 5)),
      d_least_noise(1e-4F * power(points.spacing()) / noise_memory),
      d_histories(std::size_t(most_histories) * taps), d_extended(d_histories) {
    forget();
}

template <class T>
void decision_feedback<T>::forget() {
    d_noise = d_points->power();
    d_unsettled = 0;
}

template <class T>
void decision_feedback<T>::extend_histories(T y, view<T> weights, span<T> decisions) {
    const span<T> fed_back = decisions - d_taps;
    if (d_unsettled == 0) {
        for (int j = 0; j < d_taps; ++j) {
            d_histories[j] = fed_back[j];
        }
        d_costs[0] = 1;
        d_count = 1;
    }

    int candidates = 0;
    for (int parent = 0; parent < d_count; ++parent) {
        const T* const own = history(d_histories, parent);
        T output = y;
        for (int j = 0; j < d_taps; ++j) {
            output += weights[j] * (own[j] - fed_back[j]);
        }
        candidates = add_candidates(parent, output, candidates);
    }
    std::sort(d_candidates.begin(), d_candidates.begin() + candidates,
              [](const candidate& a, const candidate& b) { return a.cost < b.cost; });

    d_count = 0;
    for (int i = 0; i < candidates && d_count < most_histories; ++i) {
        const candidate& next = d_candidates[i];
        T* const extended = history(d_extended, d_count);
        std::copy_n(history(d_histories, next.parent) + 1, d_taps - 1, extended);
        extended[d_taps - 1] = next.point;
        // Of two histories that the taps can no longer tell apart, only the better one matters.
        bool merged = false;
        for (int better = 0; better < d_count && !merged; ++better) {
            const T* const other = history(d_extended, better);
            merged =
                other[d_taps - 1] == next.point && std::equal(extended, extended + d_taps, other);
        }
        if (!merged) {
            d_costs[d_count++] = next.cost / d_candidates[0].cost;
        }
    }
    d_histories.swap(d_extended);
    for (int j = 0; j < d_taps; ++j) {
        fed_back.set(j + 1, d_histories[j]);
    }
}

/// Appends the points nearest to one history's output, and returns the new count.
template <class T>
int decision_feedback<T>::add_candidates(int parent, T y, int count) {
    constexpr float far = std::numeric_limits<float>::max();
    std::array<float, branches> errors{};
    std::array<T, branches> nearest{};
    errors.fill(far);
    nearest.fill(d_points->points().front());
    for (const T point : d_points->points()) {
        const float error = power(point - y);
        if (error < errors.back()) {
            int place = branches - 1;
            for (; place > 0 && error < errors[place - 1]; --place) {
                errors[place] = errors[place - 1];
                nearest[place] = nearest[place - 1];
            }
            errors[place] = error;
            nearest[place] = point;
        }
    }
    for (int i = 0; i < branches; ++i) {
        const double cost = d_costs[parent] * (1 + errors[i] / (4.0 * d_noise));
        d_candidates[count++] = {cost, parent, nearest[i]};
    }
    return count;
}

template class decision_feedback<float>;
template class decision_feedback<cfloat>;

} // namespace gr::correntropy::dsp
