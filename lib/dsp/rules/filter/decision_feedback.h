// SPDX-License-Identifier: GPL-3.0-or-later
// Chooses the decisions that the feedback taps see.
//
// Normally that is the nearest point. But an impulse causes wrong decisions, which cause more,
// long after it has left the filter. So from an unusually large error until the errors are small
// again, several histories of decisions compete, and the one that fits best is fed back.
#pragma once

#include "dsp/detect/beam.h"

namespace gr::correntropy::dsp {

template <class T>
class decision_feedback {
public:
    decision_feedback(const constellation<T>& points, int taps);

    /// Stores the decision on output y at decisions[0], and may revise the `taps` before it.
    /// `target` is the nearest point, or a `known` symbol. Returns whether it can be trusted.
    bool decide(T y, T target, bool known, view<T> weights, span<T> decisions) {
        const float error = power(target - y);
        const bool unusual = error > std::max(unusual_error * d_noise, d_small_error);
        d_noise += (std::min(4 * d_noise, error) - d_noise) / noise_memory + d_least_noise;
        if (known || (!unusual && d_unsettled == 0) || !usable(y)) {
            d_unsettled = 0;
            decisions.set(0, target);
            return true;
        }
        extend_histories(y, weights, decisions);
        d_unsettled = unusual ? calm_symbols : d_unsettled - 1;
        return false;
    }

    void forget();

private:
    static constexpr int calm_symbols = 8;
    static constexpr float noise_memory = 128;
    /// Gaussian noise exceeds this many times its power once in 2000 symbols or less.
    static constexpr float unusual_error = is_complex<T> ? 8 : 12;

    void extend_histories(T y, view<T> weights, span<T> decisions);

    const constellation<T>* d_points;
    int d_taps;
    float d_small_error;
    float d_least_noise;
    /// The power of the errors without the unusual ones.
    float d_noise = 0;
    /// How many more calm symbols end the competition; 0 while there is none.
    int d_unsettled = 0;

    beam<T> d_histories;
    buffer<T> d_row;
};

} // namespace gr::correntropy::dsp
