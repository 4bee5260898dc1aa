// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/constellation.h"

#include <cstdint>

namespace gr::correntropy::dsp {

/// Ranks the points of any constellation by their distance from a value, with one look-up.
template <class T>
class closest_points {
public:
    static constexpr int most_listed = 16;

    explicit closest_points(const constellation<T>& points)
        : d_points(&points), d_listed(std::min(int(points.points().size()), most_listed)),
          d_half_extent(points.peak() + 2 * points.spacing()),
          d_side(int(std::min(2 * cells_a_spacing * d_half_extent / points.spacing(), most_cells))),
          d_cells_per_unit(float(d_side) / (2 * d_half_extent)) {}

    int listed() const { return d_listed; }

    /// The indices of listed() points, the closest to the value's cell first.
    [[gnu::always_inline]] const std::uint16_t* to(T value) {
        const int column = cell_of(std::real(value));
        const int row = is_complex<T> ? cell_of(std::imag(value)) : 0;
        const std::size_t first = std::size_t(row * d_side + column) * d_listed;
        // A cell is ranked when first asked for. Until then its entries are all alike.
        if (d_lists.empty() || d_lists[first] == d_lists[first + 1]) {
            rank(as_sample<T>({centre_of(column), centre_of(row)}), first);
        }
        return &d_lists[first];
    }

private:
    static constexpr float cells_a_spacing = 4;
    static constexpr float most_cells = is_complex<T> ? 256 : 16384; // a side

    /// Values outside, and NaN, land in an edge cell.
    int cell_of(float coordinate) const {
        const float index = (coordinate + d_half_extent) * d_cells_per_unit;
        return int(std::min(std::max(0.0F, index), float(d_side - 1)));
    }
    float centre_of(int cell) const {
        return (float(cell) + 0.5F) / d_cells_per_unit - d_half_extent;
    }

    [[gnu::noinline]] void rank(T centre, std::size_t first) {
        const std::vector<T>& points = d_points->points();
        d_lists.resize(std::size_t(d_side) * (is_complex<T> ? d_side : 1) * d_listed);
        std::vector<std::pair<float, int>> order(points.size());
        for (int m = 0; m < int(points.size()); ++m) {
            order[m] = {power(points[m] - centre), m};
        }
        std::partial_sort(order.begin(), order.begin() + d_listed, order.end());
        for (int n = 0; n < d_listed; ++n) {
            d_lists[first + n] = std::uint16_t(order[n].second);
        }
    }

    const constellation<T>* d_points;
    int d_listed;
    float d_half_extent;
    int d_side;
    float d_cells_per_unit;
    std::vector<std::uint16_t> d_lists;
};

} // namespace gr::correntropy::dsp
