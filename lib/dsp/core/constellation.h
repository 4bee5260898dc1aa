// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/sample.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

namespace gr::correntropy::dsp {

/// Evenly spaced levels: first, first + step, ...
struct axis {
    float first = 0;
    float step = 1;
    int count = 1;

    int index_of(float value) const {
        const float index = std::min(std::max(0.0F, (value - first) / step), float(count - 1));
        return int(index + 0.5F); // NOLINT(bugprone-incorrect-roundings)
    }
    float nearest(float value) const { return first + step * float(index_of(value)); }
};

/// Every pairing of a real and an imaginary level: PAM, QPSK and square QAM.
struct grid {
    axis re;
    axis im;
};

/// A checked set of points and its geometry.
template <class T>
class constellation {
public:
    static constexpr std::size_t max_points = 4096;

    explicit constellation(const std::vector<cfloat>& points);

    const std::vector<T>& points() const { return d_points; }
    /// Bits in a point's label, which is its index.
    int label_bits() const { return int(std::ceil(std::log2(d_points.size()))); }
    /// E|A|^2
    float power() const { return d_power; }
    /// E|A|^4 / E|A|^2, the constant-modulus target.
    float modulus() const { return d_modulus; }
    /// The least distance between two points.
    float spacing() const { return d_spacing; }
    /// The largest |A|.
    float peak() const { return d_peak; }
    /// Set where the points form a grid, which makes a search needless.
    const std::optional<grid>& as_grid() const { return d_grid; }

    T nearest(T value) const {
        if (d_grid) {
            return as_sample<T>(
                {d_grid->re.nearest(std::real(value)), d_grid->im.nearest(std::imag(value))});
        }
        return d_points[index_of(value)];
    }

    /// The index of the nearest point.
    int index_of(T value) const {
        if (d_grid) {
            return d_grid_indices[cell_of(value)];
        }
        int best = 0;
        float least = dsp::power(d_points[0] - value);
        for (int m = 1; m < int(d_points.size()); ++m) {
            const float distance = dsp::power(d_points[m] - value);
            best = distance < least ? m : best;
            least = std::min(least, distance);
        }
        return best;
    }

private:
    int cell_of(T value) const {
        const grid levels = d_grid.value_or(grid{});
        return levels.re.index_of(std::real(value)) * levels.im.count +
               levels.im.index_of(std::imag(value));
    }

    std::vector<T> d_points;
    float d_power = 0;
    float d_modulus = 0;
    float d_spacing = 0;
    float d_peak = 0;
    std::optional<grid> d_grid;
    std::vector<int> d_grid_indices;
};

} // namespace gr::correntropy::dsp
