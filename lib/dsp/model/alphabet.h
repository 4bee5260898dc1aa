// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/symbol_ops.h"
#include "dsp/simd/array_ops.h"

#include <vector>

namespace gr::correntropy::dsp {

/// The least error power that is believed, against symbols of unit power.
inline constexpr float least_noise = 1e-9F;
/// With more, no symbol is worth decoding.
inline constexpr float most_noise = 2.5F;

/// The constellation moved to zero mean and unit power, with what blind work needs to know of it.
template <class T>
struct alphabet {
    explicit alphabet(const constellation<T>& given);

    T centre; // the given points are centre + scale * points
    float scale;
    constellation<T> points;
    int symmetry;      // rotations that map the points onto themselves; for reals, 1 or 2
    float impropriety; // |E A^2|^2 on a complex stream: 1 for points on a line
    T line;            // the direction of that line, or 0
    /// Even use of the points, then ever stronger favour for the inner ones, if there are any.
    std::vector<shaping> shapings;

    output_law<T> law(const shaping& prior, float noise) const {
        return {points, prior, noise, line};
    }
    bool fills_plane() const { return is_complex<T> && impropriety <= 0.25F; }
    /// The turn, in radians, that takes the outermost point half way to its neighbour.
    float phase_margin() const { return points.spacing() / (2 * points.peak()); }
    /// The symmetric turn that is nearest to this angle.
    T nearest_turn(double angle) const {
        const double unit = 2 * M_PI / symmetry;
        return as_sample<T>(cfloat(std::polar(1.0, unit * std::round(angle / unit))));
    }
    /// The turn that lies half way between two symmetric ones.
    T half_turn() const { return as_sample<T>(std::polar(1.0F, float(M_PI / symmetry))); }
};

/// Evenly spread Gaussian samples of unit power, for working out a constellation's statistics.
template <class T>
std::vector<T> reference_noise(int count);

} // namespace gr::correntropy::dsp
