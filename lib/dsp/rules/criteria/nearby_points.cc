// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/rules/criteria/nearby_points.h"

namespace gr::correntropy::dsp {

template <class T>
nearby_points<T>::nearby_points(const std::vector<T>& points, float reach) {
    constexpr float most_cells_a_side = 96;
    for (const T point : points) {
        d_half_extent = std::max(d_half_extent, std::abs(point) + reach);
    }
    const bool few = points.size() <= std::size_t(2) * max_lanes;
    d_side = few ? 1 : int(std::min(std::ceil(8 * d_half_extent / reach), most_cells_a_side));
    d_cells_per_unit = float(d_side) / (2 * d_half_extent);

    const auto distance_to = [this](int cell, float coordinate) {
        const float centre = (float(cell) + 0.5F) / d_cells_per_unit - d_half_extent;
        return std::max(std::abs(coordinate - centre) - 0.5F / d_cells_per_unit, 0.0F);
    };
    std::vector<std::vector<T>> cells(std::size_t(d_side) * d_side);
    for (const T point : points) {
        const float re = std::real(point);
        const float im = std::imag(point);
        for (int row = cell_of(im - reach); row <= cell_of(im + reach); ++row) {
            for (int column = cell_of(re - reach); column <= cell_of(re + reach); ++column) {
                if (std::hypot(distance_to(column, re), distance_to(row, im)) <= reach) {
                    cells[row * d_side + column].push_back(point);
                }
            }
        }
    }

    std::vector<T> listed;
    for (const std::vector<T>& cell : cells) {
        d_starts.push_back(int(listed.size()));
        d_counts.push_back(int(cell.size()));
        listed.insert(listed.end(), cell.begin(), cell.end());
        listed.resize(round_up(int(listed.size()), max_lanes), T(1e4F * d_half_extent));
    }
    d_points = buffer<T>(int(listed.size()));
    for (int i = 0; i < d_points.size(); ++i) {
        d_points.set(i, listed[i]);
    }
}

template class nearby_points<float>;
template class nearby_points<cfloat>;

} // namespace gr::correntropy::dsp
