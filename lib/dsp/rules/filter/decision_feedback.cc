// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/rules/filter/decision_feedback.h"

namespace gr::correntropy::dsp {
namespace {

constexpr int most_histories = 8;
// So low, because the histories compete only where an impulse is likely.
constexpr float outlier_cost = 1;

} // namespace

template <class T>
decision_feedback<T>::decision_feedback(const constellation<T>& points, int taps)
    : d_points(&points), d_taps(taps), d_small_error(power(points.spacing() / 5)),
      d_least_noise(1e-4F * power(points.spacing()) / noise_memory),
      d_histories(points, {taps + 1, most_histories, 0, outlier_cost}), d_row(taps + 1) {
    forget();
}

template <class T>
void decision_feedback<T>::forget() {
    d_noise = d_points->power();
    d_unsettled = 0;
}

template <class T>
void decision_feedback<T>::extend_histories(T y, view<T> weights, span<T> decisions) {
    const span<T> newest = decisions - 1;
    if (d_unsettled == 0) {
        for (int age = 0; age < d_taps; ++age) {
            d_row.set(age, newest[-age]);
        }
        d_histories.start(d_row.all().first(d_taps));
    }
    const float scale = 1 / std::sqrt(d_noise);
    d_row.set(0, scale);
    for (int age = 0; age < d_taps; ++age) {
        const T weight = weights[d_taps - 1 - age];
        y -= weight * newest[-age];
        d_row.set(age + 1, -scale * weight);
    }
    d_histories.set_row(d_row.all());
    d_histories.step(scale * y);
    const view<T> best = d_histories.history(d_histories.best());
    for (int age = 0; age < d_taps; ++age) {
        decisions.set(-age, best[age]);
    }
}

template class decision_feedback<float>;
template class decision_feedback<cfloat>;

} // namespace gr::correntropy::dsp
