// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/core/constellation.h"

#include "dsp/core/checks.h"

#include <limits>
#include <set>
#include <utility>

namespace gr::correntropy::dsp {
namespace {

// Coordinates closer than this share of the peak differ only by rounding.
constexpr float rounding = 1e-5F;

std::optional<axis> even_levels(std::vector<float> values, float tolerance) {
    std::sort(values.begin(), values.end());
    values.erase(std::unique(values.begin(), values.end(),
                             [tolerance](float a, float b) { return b - a < tolerance; }),
                 values.end());
    axis levels{values.front(), 1, int(values.size())};
    if (levels.count > 1) {
        levels.step = (values.back() - values.front()) / float(levels.count - 1);
    }
    for (const float value : values) {
        if (std::abs(levels.nearest(value) - value) > tolerance) {
            return std::nullopt;
        }
    }
    return levels;
}

std::optional<grid> find_grid(const std::vector<cfloat>& points, float tolerance) {
    std::vector<float> reals;
    std::vector<float> imaginaries;
    for (const cfloat point : points) {
        reals.push_back(point.real());
        imaginaries.push_back(point.imag());
    }
    const auto re = even_levels(reals, tolerance);
    const auto im = even_levels(imaginaries, tolerance);
    if (!re || !im || std::size_t(re->count) * std::size_t(im->count) != points.size()) {
        return std::nullopt;
    }
    std::set<std::pair<float, float>> taken;
    for (const cfloat point : points) {
        taken.emplace(re->nearest(point.real()), im->nearest(point.imag()));
    }
    return taken.size() == points.size() ? std::optional(grid{*re, *im}) : std::nullopt;
}

} // namespace

template <class T>
constellation<T>::constellation(const std::vector<cfloat>& points) {
    if (points.size() < 2 || points.size() > max_points) {
        refuse("constellation must have from 2 to ", max_points, " points, got ", points.size());
    }
    double second = 0;
    double fourth = 0;
    for (const cfloat point : check_usable("constellation", points)) {
        const double squared = dsp::power(std::complex<double>(point));
        second += squared;
        fourth += squared * squared;
        d_peak = std::max(d_peak, std::abs(point));
    }
    check_range("constellation's largest magnitude", d_peak, 1e-9F, 1e9F);
    d_power = float(second / double(points.size()));
    d_modulus = float(fourth / second);

    const float tolerance = rounding * d_peak;
    float closest = std::numeric_limits<float>::infinity();
    for (const cfloat point : points) {
        if (!is_complex<T> && std::abs(point.imag()) > tolerance) {
            refuse("constellation must be real on a float block, got the point ", point,
                   "; use the _cc block");
        }
        for (const T earlier : d_points) {
            const float squared = dsp::power(as_sample<T>(point) - earlier);
            closest = squared > tolerance * tolerance ? std::min(closest, squared) : closest;
        }
        d_points.push_back(as_sample<T>(point));
    }
    if (std::isinf(closest)) {
        refuse("constellation must have at least 2 different points");
    }
    d_spacing = std::sqrt(closest);
    d_grid = find_grid({d_points.begin(), d_points.end()}, tolerance);
    d_grid_indices.resize(d_grid ? d_points.size() : 0);
    for (std::size_t m = 0; m < d_grid_indices.size(); ++m) {
        d_grid_indices[cell_of(d_points[m])] = int(m);
    }
}

template class constellation<float>;
template class constellation<cfloat>;

} // namespace gr::correntropy::dsp
