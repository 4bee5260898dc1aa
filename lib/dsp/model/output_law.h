// SPDX-License-Identifier: GPL-3.0-or-later
// The distribution that equalized outputs are taken to have. docs/architecture.md has its
// equations.
#pragma once

#include "dsp/core/constellation.h"

namespace gr::correntropy::dsp {

/// The prior share of outputs that are not a point plus noise, but are spread like plain noise.
inline constexpr float outlier_share = 0.02F;

/// The Gaussian density is exp(-|error|^2 * this / its power).
template <class T>
inline constexpr float half_dimensions = dimensions<T> / 2.0F;

/// How likely each point is: exp(-exponent |point|^2) / total.
struct shaping {
    float exponent = 0;
    float total = 1;
    float power = 1; // the mean of |point|^2
};

/// A point drawn by `prior`, plus Gaussian noise of power `noise`.
template <class T>
struct output_law {
    const constellation<T>& points;
    shaping prior;
    float noise;
    /// For complex points on one line, its direction; otherwise 0.
    T line{};

    /// Whether only the nearest point has any say: errors are rarer than about one in a thousand.
    bool separated() const { return noise * 24 < power(points.spacing()) * half_dimensions<T>; }

    /// The same, but wide enough that no output between the points counts as an outlier.
    output_law widened(float extra = 0) const {
        return {points, prior,
                std::max(noise + extra, power(points.spacing()) * half_dimensions<T> / 25), line};
    }
};

} // namespace gr::correntropy::dsp
