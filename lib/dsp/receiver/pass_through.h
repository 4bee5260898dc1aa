// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/level.h"
#include "dsp/model/symbol_block.h"

#include <array>

namespace gr::correntropy::dsp {

/// The output while there is no model: the input with gain and DC corrected.
///
/// Levels are measured on both sides of each block, so the gain jumps at the edge of a burst
/// instead of winding up in the silence before it.
template <class T>
class pass_through {
public:
    explicit pass_through(const link_setup<T>& setup)
        : d_ops(setup.ops), d_symbols(setup.symbols), d_levels(setup.layout.rows),
          d_scaled(block_symbols), d_zeroed(block_symbols) {}

    /// The block that starts at `first`, a multiple of block_symbols. It lasts until the next call.
    const T* run(const sample_store<T>& input, symbol_index first, bool limited) {
        const std::int64_t block = first / block_symbols;
        int row = 0;
        level<T> best;
        for (int other = 0; other < int(d_levels.size()); ++other) {
            const level<T> found = level_around(input, other, block);
            // The eye is widest where the power is greatest.
            if (other == 0 ||
                found.power > best.power * (other == d_row ? 1 / row_hysteresis : row_hysteresis)) {
                best = found;
                row = other;
            }
        }
        d_row = row;
        const float scale = best.power > least_power ? 1 / std::sqrt(best.power) : 0;
        const span<T> scaled = d_scaled.all();
        d_ops.normalise(input.read(row, first, block_symbols), block_symbols, best.mean, scale,
                        power(largest_sample), scaled, d_zeroed.all());
        if (limited) {
            limit_magnitudes(d_ops, scaled, block_symbols,
                             noise_allowance + d_symbols.points.peak(), [](int /*k*/) {});
        }
        d_ops.join(scaled, block_symbols, d_symbols.scale, d_symbols.centre, d_output.data());
        return d_output.data();
    }

    /// Whether the level stepped at the start of the block `step_age` symbols before the head.
    static constexpr int step_age = 2 * block_symbols;
    bool level_stepped(const sample_store<T>& input) {
        const std::int64_t block = (input.head() - step_age) / block_symbols;
        const auto at = [&](int shift) { return level_of(input, d_row, block + shift).power; };
        const auto [low_after, high_after] = std::minmax({at(0), at(1)});
        const auto [low_before, high_before] = std::minmax({at(-3), at(-2)});
        return low_after > step_ratio * high_before || low_before > step_ratio * high_after;
    }

private:
    static constexpr int reach = 6; // blocks each side; the latency allows no more
    static constexpr int remembered = 16;
    /// Beyond the outer points, outputs are limited this far out.
    static constexpr float noise_allowance = 2.5F;
    // Ratios of power: for another row to take over, between blocks of one signal, at a step that
    // chance would not give, and for a burst within one block.
    static constexpr float row_hysteresis = 1.1F;
    static constexpr float alike_ratio = 2;
    static constexpr float step_ratio = 3;
    static constexpr float burst_ratio = 4;

    struct measured {
        std::int64_t block = std::numeric_limits<std::int64_t>::min();
        level<T> found;
    };

    const level<T>& level_of(const sample_store<T>& input, int row, std::int64_t block) {
        measured& slot = d_levels[row][std::uint64_t(block) % remembered];
        if (slot.block != block) {
            slot = {block,
                    robust_level(d_ops, input.read(row, block * block_symbols, block_symbols))};
        }
        return slot.found;
    }

    /// The mean level of the nearby blocks that resemble the typical one here.
    level<T> level_around(const sample_store<T>& input, int row, std::int64_t block) {
        std::array<level<T>, 3> near;
        for (int n = 0; n < 3; ++n) {
            near[n] = level_of(input, row, block + n - 1);
        }
        const level<T> own = near[1];
        std::sort(near.begin(), near.end(),
                  [](const level<T>& a, const level<T>& b) { return a.power < b.power; });
        const level<T> typical = own.power > burst_ratio * near[1].power ? own : near[1];
        level<T> total;
        float count = 0;
        for (int shift = -reach; shift <= reach; ++shift) {
            const level<T>& other = level_of(input, row, block + shift);
            if (other.power <= alike_ratio * typical.power &&
                typical.power <= alike_ratio * other.power &&
                power(other.mean - typical.mean) <= typical.power / 2) {
                total = {total.mean + other.mean, total.power + other.power};
                ++count;
            }
        }
        return {total.mean / count, total.power / count};
    }

    const array_ops<T>& d_ops;
    const alphabet<T>& d_symbols;
    std::vector<std::array<measured, remembered>> d_levels;
    int d_row = 0;
    buffer<T> d_scaled;
    buffer<float> d_zeroed;
    std::array<T, block_symbols> d_output{};
};

} // namespace gr::correntropy::dsp
