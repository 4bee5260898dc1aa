// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/output_items.h"
#include "dsp/frontend/oscillator.h"
#include "dsp/simd/array_ops.h"

#include <algorithm>
#include <cstdint>

namespace gr::correntropy::dsp {

/// The equalizer's outputs that have not yet been let go. A staggered symbol has two of them.
class symbol_queue {
public:
    explicit symbol_queue(int width) : d_width(width) {}

    int width() const { return d_width; }
    std::int64_t end() const { return d_first + std::int64_t(values.size()) / d_width; }
    std::size_t index_of(std::int64_t symbol) const { return (symbol - d_first) * d_width; }

    /// Each looks from `symbol` on, and gives end() if there is none. A symbol is locked if all its
    /// outputs are.
    std::int64_t first_unlocked(std::int64_t symbol) const {
        const auto from = locked.begin() + std::ptrdiff_t(index_of(std::min(symbol, end())));
        return d_first + (std::find(from, locked.end(), 0) - locked.begin()) / d_width;
    }
    std::int64_t first_locked(std::int64_t symbol) const {
        while (symbol < end() &&
               (locked[index_of(symbol)] & locked[index_of(symbol + 1) - 1]) == 0) {
            ++symbol;
        }
        return symbol;
    }

    /// Withdraws the lock, and all trust, from `symbol` on.
    void unlock_from(std::int64_t symbol) {
        const auto from = std::ptrdiff_t(index_of(symbol));
        std::fill(locked.begin() + from, locked.end(), 0);
        std::fill(reliability.begin() + from, reliability.end(), 0);
        std::fill(variance.begin() + from, variance.end(), no_limit);
    }
    /// Puts in `count` symbols that say nothing, with the lock of the output before them.
    void insert_erased(std::int64_t symbol, int count) {
        const auto at = std::ptrdiff_t(index_of(symbol));
        const auto insert = [&](auto& column, auto value) {
            column.insert(column.begin() + at, std::size_t(count) * d_width, value);
        };
        insert(values, cfloat{});
        insert(reliability, 0.0F);
        insert(variance, no_limit);
        insert(locked, std::uint8_t(at > 0 ? locked[at - 1] : 0));
    }
    /// Drops the outputs from `symbol` on.
    void truncate(std::int64_t symbol) {
        each([size = index_of(symbol)](auto& column) { column.resize(size); });
    }
    /// Nothing before `symbol` will be read again.
    void release(std::int64_t symbol) {
        const std::size_t dead = index_of(symbol);
        if (2 * dead > values.size()) {
            each([dead](auto& column) { column.erase(column.begin(), column.begin() + dead); });
            d_first = symbol;
        }
    }

    signal values;
    std::vector<float> reliability;
    std::vector<float> variance;
    std::vector<std::uint8_t> locked;
    signal inputs; // the equalizer's, at each symbol's instant; these run ahead of the rest

private:
    template <class Change>
    void each(Change change) {
        change(values);
        change(reliability);
        change(variance);
        change(locked);
        change(inputs);
    }

    int d_width;
    std::int64_t d_first = 0;
};

} // namespace gr::correntropy::dsp
