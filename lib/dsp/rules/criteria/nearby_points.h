// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/views.h"

#include <vector>

namespace gr::correntropy::dsp {

/// Cuts the plane into cells, and lists the points within `reach` of each.
template <class T>
class nearby_points {
public:
    /// Padded to whole vectors with points too far away to count.
    struct list {
        view<T> points;
        int count;
    };

    nearby_points(const std::vector<T>& points, float reach);

    list around(T value) const {
        // With one cell, the caller's loads need not wait for the value.
        if (d_side == 1) {
            return {d_points.all(), d_counts[0]};
        }
        const int cell = cell_of(std::imag(value)) * d_side + cell_of(std::real(value));
        return {d_points.all() + d_starts[cell], d_counts[cell]};
    }

private:
    /// Values outside, and NaN, land in an edge cell.
    int cell_of(float coordinate) const {
        const float index = (coordinate + d_half_extent) * d_cells_per_unit;
        return int(std::min(std::max(0.0F, index), float(d_side - 1)));
    }

    float d_half_extent = 0;
    float d_cells_per_unit = 0;
    int d_side = 0;
    std::vector<int> d_starts;
    std::vector<int> d_counts;
    buffer<T> d_points;
};

} // namespace gr::correntropy::dsp
