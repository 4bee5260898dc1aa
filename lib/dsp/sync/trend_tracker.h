// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cmath>

namespace gr::correntropy::dsp {

/// A Kalman filter for a value and its slope, such as the symbols' instants and their period, or a
/// carrier's frequency and its sweep. It takes measurements of the past and is no feedback loop, so
/// their delay is no threat to stability.
class trend_tracker {
public:
    /// The first measurement sets the value. `slope_doubt` is a standard deviation, and `wander`
    /// the least variance that the slope gains in a unit of x.
    trend_tracker(double x, double value, double slope, double slope_doubt, double wander)
        : d_x(x), d_value(value), d_slope(slope), d_slope_variance(slope_doubt * slope_doubt),
          d_least_wander(wander), d_wander(wander) {}

    double slope() const { return d_slope; }
    double at(double x) const { return d_value + d_slope * (x - d_x); }

    /// The next measurement is against a new reference, so it says nothing of the slope.
    void forget_value() { d_value_variance += 1; }

    /// False if the measurement is a surprise.
    bool observe(double x, double value, double variance) {
        const double gap = x - d_x;
        const double wander = d_wander * std::abs(gap);
        d_value = at(x);
        d_x = x;
        d_value_variance += gap * (2 * d_covariance + gap * (d_slope_variance + wander / 3));
        d_covariance += gap * (d_slope_variance + wander / 2);
        d_slope_variance += wander;

        // A surprise means that the slope moves faster than was thought.
        const double error = value - d_value;
        const double excess = error * error / surprise - d_value_variance - variance;
        if (excess > 0 && gap > 0) {
            d_value_variance += excess;
            d_covariance += excess / gap;
            d_slope_variance += excess / (gap * gap);
            d_wander += excess / (gap * gap * gap);
        } else {
            d_wander += (d_least_wander - d_wander) / calming_measurements;
        }
        const double total = d_value_variance + variance;
        d_value += d_value_variance / total * error;
        d_slope += d_covariance / total * error;
        d_slope_variance -= d_covariance * d_covariance / total;
        d_covariance *= variance / total;
        d_value_variance *= variance / total;
        return excess <= 0;
    }

private:
    /// Three standard deviations, squared.
    static constexpr double surprise = 9;
    /// The time constant with which the wander falls back after a surprise.
    static constexpr double calming_measurements = 8;

    double d_x;
    double d_value;
    double d_slope;
    double d_value_variance = 1;
    double d_covariance = 0;
    double d_slope_variance;
    double d_least_wander;
    double d_wander;
};

} // namespace gr::correntropy::dsp
