// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/level.h"

#include <array>

namespace gr::correntropy::dsp {

template <class T, int Order>
struct prediction_filter {
    /// The error is the sum of taps[j] x[k - j].
    std::array<T, Order + 1> taps{1};
    /// The error's share of the power.
    float left = 1;
};

/// Levinson's recursion. It stops once the error's share is down to `least_left`.
template <int Order, class T>
prediction_filter<T, Order> levinson(const std::array<T, Order + 1>& lags, double least_left) {
    using real = decltype(std::real(lags[0]));
    prediction_filter<T, Order> found;
    for (int n = 1; n <= Order && found.left > float(least_left); ++n) {
        T missed{};
        for (int j = 0; j < n; ++j) {
            missed += found.taps[j] * lags[n - j];
        }
        const T reflection = -missed / (found.left * std::real(lags[0]) + least_power);
        const auto earlier = found.taps;
        for (int j = 1; j <= n; ++j) {
            found.taps[j] += reflection * conjugate(earlier[n - j]);
        }
        found.left = float(std::max(found.left * (1 - power(reflection)), real(least_left)));
    }
    return found;
}

/// The same on the autocorrelation of `x` less its mean.
template <int Order, class T>
prediction_filter<T, Order> fit_prediction(const array_ops<T>& ops, view<T> x) {
    constexpr double least_left = 1e-4; // beyond which rounding takes over
    const int count = x.size();
    const float steady = power(ops.moments(x, count, 0, no_limit).first / float(count));
    std::array<T, Order + 1> lags;
    for (int lag = 0; lag <= Order; ++lag) {
        lags[lag] = (ops.dot(x + lag, x, count - lag) - steady * float(count - lag)) / float(count);
    }
    return levinson<Order>(lags, least_left);
}

} // namespace gr::correntropy::dsp
