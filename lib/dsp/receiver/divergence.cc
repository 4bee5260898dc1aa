// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/divergence.h"

#include <array>

namespace gr::correntropy::dsp {
namespace {

// Finer detail than this share of the spacing is distortion, not another constellation.
constexpr float finest_cell = 1.0F / 6;
// Cells emptier than this share of a typical one count no more, or outliers would.
constexpr double least_weighed = 0.1;
constexpr int most_cells = 256; // from the centre to the edge
constexpr int reach = 4;        // cells that a point's noise reaches

/// Cells mirrored in both axes and the diagonal, which makes them fewer and fuller.
struct folded_cells {
    float size;
    int side;

    int count() const { return side * (side + 1) / 2; }
    int along(float value) const {
        return int(std::floor(std::clamp(value / size, -2.0F * most_cells, 2.0F * most_cells)));
    }
    /// count() for what lies outside.
    int index(int column, int row) const {
        const int a = column < 0 ? -1 - column : column;
        const int b = row < 0 ? -1 - row : row;
        const int far = std::max(a, b);
        return far < side ? far * (far + 1) / 2 + std::min(a, b) : count();
    }

    /// The shares of Gaussian noise round `centre` that fall in the cells near it.
    std::array<float, 2 * reach + 1> shares(float centre, float deviation) const {
        const auto below = [&](int n) {
            return std::erf((float(along(centre) + n - reach) * size - centre) /
                            (float(M_SQRT2) * deviation)) /
                   2;
        };
        std::array<float, 2 * reach + 1> all{};
        float lower = below(0);
        for (int n = 0; n <= 2 * reach; ++n) {
            all[n] = -lower;
            all[n] += lower = below(n + 1);
        }
        return all;
    }
};

} // namespace

template <class T>
divergence divergence_from(const output_law<T>& law, const std::vector<float>& shares, view<T> y) {
    const float deviation = std::sqrt(law.noise / dimensions<T>);
    const float edge = law.points.peak() + 3 * deviation;
    const float size = std::max({deviation, finest_cell * law.points.spacing(), edge / most_cells});
    const folded_cells cells{size, int(edge / size) + 1};

    std::vector<float> expected(cells.count() + 1);
    for (std::size_t m = 0; m < shares.size(); ++m) {
        const cfloat point = law.points.points()[m];
        const auto across = cells.shares(point.real(), deviation);
        const auto up = cells.shares(point.imag(), deviation);
        for (int i = 0; i <= 2 * reach; ++i) {
            for (int j = 0; j <= 2 * reach; ++j) {
                expected[cells.index(cells.along(point.real()) + i - reach,
                                     is_complex<T> ? cells.along(point.imag()) + j - reach : 0)] +=
                    shares[m] * across[i] * up[j];
            }
        }
    }
    expected.back() = 0;
    // Each cell counts against the share that it should hold, so that missing tails show too.
    double typical = 0;
    for (const float share : expected) {
        typical += share * share;
    }
    const auto weight = [&](int cell) {
        return 1 / (expected[cell] + least_weighed * typical + 1e-30);
    };
    double own = 0;
    double own_squares = 0;
    double cubes = 0;
    for (int cell = 0; cell < cells.count(); ++cell) {
        const double share = expected[cell] * weight(cell);
        own += share * expected[cell];
        own_squares += share * share;
        cubes += share * share * expected[cell];
    }

    std::vector<int> seen(expected.size());
    double pairs = 1e-30; // of outputs in one cell
    double cross = 0;
    for (int k = 0; k < y.size(); ++k) {
        const cfloat value = y[k];
        if (const int cell = cells.index(cells.along(value.real()), cells.along(value.imag()));
            cell < cells.count()) {
            pairs += 2 * seen[cell]++ * weight(cell);
            cross += expected[cell] * weight(cell);
        }
    }
    const double count = y.size();
    // Less the products of each output with itself, as `pairs` is.
    const double match = (cross * cross - count * cubes) / (pairs * own + 1e-30);
    return {float(std::max(1 - match, -1.0)),
            float(std::sqrt(2 * own_squares) / (count * own + 1e-30))};
}

template <class T>
tail_counts count_tails(const output_law<T>& law, const std::vector<float>& shares, view<T> y) {
    constexpr float tail_deviations = 2;
    const float deviation = std::sqrt(law.noise / dimensions<T>);
    const auto extent = [](cfloat value) {
        return std::max(std::abs(value.real()), std::abs(value.imag()));
    };
    float edge = 0;
    for (const T point : law.points.points()) {
        edge = std::max(edge, extent(point) + tail_deviations * deviation);
    }
    const auto beyond = [&](float level) {
        return std::erfc((edge - std::abs(level)) / (float(M_SQRT2) * deviation)) / 2;
    };
    float expected = 0;
    for (std::size_t m = 0; m < shares.size(); ++m) {
        const cfloat point = law.points.points()[m];
        expected += shares[m] * float(y.size()) *
                    (beyond(point.real()) + (is_complex<T> ? beyond(point.imag()) : 0));
    }
    float seen = 0;
    for (int k = 0; k < y.size(); ++k) {
        seen += float(extent(y[k]) > edge);
    }
    return {seen, expected};
}

template tail_counts count_tails(const output_law<float>&, const std::vector<float>&, view<float>);
template tail_counts count_tails(const output_law<cfloat>&, const std::vector<float>&,
                                 view<cfloat>);
template divergence divergence_from(const output_law<float>&, const std::vector<float>&,
                                    view<float>);
template divergence divergence_from(const output_law<cfloat>&, const std::vector<float>&,
                                    view<cfloat>);

} // namespace gr::correntropy::dsp
