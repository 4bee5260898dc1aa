// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cmath>

namespace gr::correntropy::dsp {

/// Finds the process noise. While a Kalman filter's uncertainty is right, its past steps say
/// nothing of its next errors. If they do, the path has moved or the filter is too sure of itself.
class drift_detector {
public:
    /// Takes one block's correlation of the errors with the trend of the taps.
    void add(double correlation) {
        d_excess = std::max(d_quick.add(correlation), d_slow.add(correlation));
        d_calm_blocks = d_excess > 0 ? 0 : std::min(d_calm_blocks + 1, suspicious_blocks);
    }

    /// The factor by which the taps' variance should now grow, for a `tracking` of 0 to 1.
    double growth(double tracking) const { return 1 + tracking * growth_slope * d_excess; }
    /// Whether it has found drift of late.
    bool suspects() const { return d_calm_blocks < suspicious_blocks; }

private:
    /// Chance passes 4 standard errors in 3 of 100,000 independent tests.
    static constexpr double standard_errors = 4;
    /// Crosses 40 dB in some ten blocks after a sudden change, and costs little after a false
    /// alarm.
    static constexpr double growth_slope = 20;
    /// As long as the quick test remembers.
    static constexpr int suspicious_blocks = 32;

    /// A t-test of the mean over about `blocks` blocks. It takes the variance from the data, so the
    /// noise may have any colour.
    struct mean_test {
        double blocks;
        double mean = 0;
        double square = 0;

        /// Returns how far the mean lies past what chance can explain.
        double add(double value) {
            mean += (value - mean) / blocks;
            square += (value * value - square) / blocks;
            return std::max(mean - standard_errors * std::sqrt(square / (2 * blocks)), 0.0);
        }
    };

    /// One finds a sudden change in ten blocks, and the other a drift that is lost in the noise.
    mean_test d_quick{32};
    mean_test d_slow{128};
    double d_excess = 0;
    int d_calm_blocks = suspicious_blocks;
};

} // namespace gr::correntropy::dsp
