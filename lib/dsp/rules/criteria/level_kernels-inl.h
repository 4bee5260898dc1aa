// SPDX-License-Identifier: GPL-3.0-or-later
// Gaussian kernels on evenly spaced levels: one axis of a PAM or square QAM constellation.
#if defined(CORRENTROPY_LEVEL_KERNELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_LEVEL_KERNELS_INL_H
#undef CORRENTROPY_LEVEL_KERNELS_INL_H
#else
#define CORRENTROPY_LEVEL_KERNELS_INL_H
#endif

#include "dsp/core/constellation.h"
#include "dsp/simd/broadcast-inl.h"
#include "dsp/simd/exp2-inl.h"

#include <array>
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
          d_cell_size(width / cells_per_width),
          d_middle(levels.first + levels.step * float(levels.count - 1) / 2),
          d_half_span(d_middle - levels.first + d_reach) {
        if (2 * d_half_span / d_cell_size < most_cells &&
            std::abs(d_middle) / d_cell_size < most_cells) {
            tabulate();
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
    bool tabulated() const { return !d_rows[0].empty(); }

    /// For one y in every lane, from the table: within 2e-5, in a third of the time.
    HWY_INLINE level_sums at_one(vec y) const {
        const hn::RebindToUnsigned<float_tag> bits;
        const vec shifted = mul_add(y, splat(d_cells_per_unit), splat(integer_shifter));
        const std::uint32_t index = hn::GetLane(hn::BitCast(bits, shifted)) & d_index_mask;
        // The index wraps round, which is quicker than clamping it, so distant y is masked.
        const mask within = hn::Abs(y - splat(d_middle)) < splat(d_half_span);
        const auto line = [&](std::size_t row) HWY_ATTR {
            return keep(within,
                        mul_add(y, splat(d_rows[row + 1][index]), splat(d_rows[row][index])));
        };
        return {line(0), line(2)};
    }

private:
    static constexpr float cells_per_width = 128;
    static constexpr float most_cells = 1 << 16;

    void tabulate() {
        d_cells_per_unit = 1 / d_cell_size;
        const int first = int((d_middle - d_half_span) * d_cells_per_unit) - 2;
        const int last = int((d_middle + d_half_span) * d_cells_per_unit) + 2;
        while (int(d_index_mask) < last - first) {
            d_index_mask = 2 * d_index_mask + 1;
        }
        d_rows.fill(std::vector<float>(d_index_mask + 1));

        float left = (float(first) - 0.5F) * d_cell_size;
        level_sums at_left = at_many(splat(left));
        for (int cell = first; cell <= last; ++cell) {
            const float right = (float(cell) + 0.5F) * d_cell_size;
            const level_sums at_right = at_many(splat(right));
            const auto join = [&](std::size_t row, float from, float to) {
                const std::uint32_t index = std::uint32_t(cell) & d_index_mask;
                d_rows[row + 1][index] = (to - from) / (right - left);
                d_rows[row][index] = from - d_rows[row + 1][index] * left;
            };
            join(0, first_lane(at_left.pull), first_lane(at_right.pull));
            join(2, first_lane(at_left.weight), first_lane(at_right.weight));
            left = right;
            at_left = at_right;
        }
    }

    axis d_levels;
    float d_factor;
    float d_reach;
    /// How many neighbouring levels can be within reach.
    int d_counted;
    float d_cell_size;
    /// The kernels reach this far either side of the middle.
    float d_middle;
    float d_half_span;
    float d_cells_per_unit = 0;
    std::uint32_t d_index_mask = 0;
    /// A straight line for each cell: the pull's value at y = 0 and its slope, then the weight's.
    std::array<std::vector<float>, 4> d_rows;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
