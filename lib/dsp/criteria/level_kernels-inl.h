// SPDX-License-Identifier: GPL-3.0-or-later
// Gaussian kernels on evenly spaced levels: one axis of a PAM or square QAM constellation.
#if defined(CORRENTROPY_LEVEL_KERNELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_LEVEL_KERNELS_INL_H
#undef CORRENTROPY_LEVEL_KERNELS_INL_H
#else
#define CORRENTROPY_LEVEL_KERNELS_INL_H
#endif

#include "dsp/constellation.h"
#include "dsp/simd/broadcast-inl.h"
#include "dsp/simd/exp2-inl.h"

#include <cstdint>
#include <vector>

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

/// A kernel is below 3e-7 from this many widths out, and is left out of sums.
inline constexpr float kernel_reach = 5.5F;

/// With g = exp(-(level - y)^2 / 2s^2), summed over the levels.
struct level_sums {
    /// (level - y) g
    vec pull;
    /// g
    vec weight;
};

class level_kernels {
public:
    level_kernels(axis levels, float width)
        : d_levels(levels), d_factor(gaussian_factor(width)), d_reach(kernel_reach * width),
          d_counted(int(std::min(2 * d_reach / levels.step + 1, float(levels.count)))),
          d_cell_size(width / cells_per_width) {
        const float span = levels.step * float(levels.count - 1) + 2 * d_reach;
        // The second test keeps the table's indices exact for levels far from zero.
        if (span / d_cell_size < most_cells && std::abs(levels.first) / d_cell_size < most_cells) {
            tabulate(int(span / d_cell_size) + 2);
        }
    }

    /// For a different y in each lane.
    HWY_INLINE level_sums at_many(vec y) const {
        vec distance = splat(d_levels.first) - y;
        if (d_counted < d_levels.count) {
            const vec skipped = hn::Ceil((distance + splat(d_reach)) * splat(-1 / d_levels.step));
            const vec most = splat(float(d_levels.count - d_counted));
            distance =
                mul_add(hn::Clamp(skipped, splat(0.0F), most), splat(d_levels.step), distance);
        }
        level_sums total{splat(0.0F), splat(0.0F)};
        for (int i = 0; i < d_counted; ++i) {
            const vec kernel = exp2(distance * splat(d_factor) * distance);
            total = {mul_add(distance, kernel, total.pull), total.weight + kernel};
            distance = distance + splat(d_levels.step);
        }
        return total;
    }

    /// False if the kernels are too narrow for a table.
    bool tabulated() const { return !d_cells.empty(); }

    /// For one y in every lane, from the table: within 2e-5, in a third of the time.
    HWY_INLINE level_sums at_one(vec y) const {
        const hn::RebindToUnsigned<float_tag> bits;
        const vec shifted = mul_add(y, splat(d_cells_per_unit), splat(integer_shifter));
        // Anything outside, on either side, wraps or clamps to the empty last cell.
        const std::uint32_t index = hn::GetLane(hn::BitCast(bits, shifted)) - d_first_cell;
        const cell& line = d_cells[std::min(index, d_last_cell)];
        return {mul_add(y, splat(line.pull_slope), splat(line.pull)),
                mul_add(y, splat(line.weight_slope), splat(line.weight))};
    }

private:
    static constexpr float cells_per_width = 128;
    static constexpr float most_cells = 1 << 16;

    /// Two straight lines, by their values at y = 0 and their slopes.
    struct cell {
        float pull = 0;
        float pull_slope = 0;
        float weight = 0;
        float weight_slope = 0;
    };

    void tabulate(int count) {
        d_cells_per_unit = 1 / d_cell_size;
        const float first = std::floor((d_levels.first - d_reach) * d_cells_per_unit);
        const float shifted_first = first + integer_shifter;
        std::memcpy(&d_first_cell, &shifted_first, sizeof(d_first_cell));
        d_last_cell = count;

        float left = (first - 0.5F) * d_cell_size;
        level_sums at_left = at_many(splat(left));
        for (int i = 0; i < count; ++i) {
            const float right = (first + float(i) + 0.5F) * d_cell_size;
            const level_sums at_right = at_many(splat(right));
            const float pull_slope = first_lane(at_right.pull - at_left.pull) / (right - left);
            const float weight_slope =
                first_lane(at_right.weight - at_left.weight) / (right - left);
            d_cells.push_back({first_lane(at_left.pull) - pull_slope * left, pull_slope,
                               first_lane(at_left.weight) - weight_slope * left, weight_slope});
            left = right;
            at_left = at_right;
        }
        d_cells.emplace_back();
    }

    axis d_levels;
    float d_factor;
    float d_reach;
    /// How many neighbouring levels can be within reach.
    int d_counted;
    float d_cell_size;
    float d_cells_per_unit = 0;
    std::uint32_t d_first_cell = 0;
    std::uint32_t d_last_cell = 0;
    std::vector<cell> d_cells;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
