// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/output_items.h"
#include "dsp/frontend/oscillator.h"
#include "dsp/simd/array_ops.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace gr::correntropy::dsp {

/// The equalizer's outputs that have not yet been let go. A staggered symbol has two of them.
class symbol_queue {
public:
    explicit symbol_queue(int width, std::int64_t first = 0) : d_width(width), d_first(first) {}

    int width() const { return d_width; }
    std::int64_t first() const { return d_first; }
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

    /// From `symbol` on; 1 if there are none.
    float mean_reliability(std::int64_t symbol) const {
        const auto from = reliability.begin() + std::ptrdiff_t(index_of(symbol));
        return from == reliability.end() ? 1
                                         : std::accumulate(from, reliability.end(), 0.0F) /
                                               float(reliability.end() - from);
    }

    void push(cfloat value, float its_reliability, float its_variance, bool is_locked,
              cfloat input) {
        values.push_back(value);
        reliability.push_back(its_reliability);
        variance.push_back(its_variance);
        locked.push_back(std::uint8_t(is_locked));
        inputs.push_back(input);
    }
    /// Takes `count` outputs of `other`, from this index of its own.
    void copy_from(const symbol_queue& other, std::size_t index, std::size_t count) {
        each_with(other, [=](auto& column, const auto& from) {
            column.assign(from.data() + index, from.data() + index + count);
        });
    }
    /// Lays all of `other` over the outputs from `symbol` on, and beyond them if it is longer.
    void overwrite(std::int64_t symbol, const symbol_queue& other) {
        const std::int64_t from = std::max(symbol, d_first);
        const std::int64_t end = symbol + other.end();
        if (from >= end) {
            return;
        }
        each_with(other, [&](auto& column, const auto& over) {
            column.resize(std::max(column.size(), index_of(end)));
            std::copy(over.data() + other.index_of(from - symbol), over.data() + over.size(),
                      column.data() + index_of(from));
        });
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
    void each_with(const symbol_queue& other, Change change) {
        change(values, other.values);
        change(reliability, other.reliability);
        change(variance, other.variance);
        change(locked, other.locked);
        change(inputs, other.inputs);
    }
    template <class Change>
    void each(Change change) {
        each_with(*this, [&change](auto& column, const auto& /*same*/) { change(column); });
    }

    int d_width;
    std::int64_t d_first;
};

} // namespace gr::correntropy::dsp
