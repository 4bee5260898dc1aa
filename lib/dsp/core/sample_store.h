// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/sliding_buffer.h"
#include "dsp/simd/array_ops.h"

#include <cstdint>
#include <limits>
#include <vector>

namespace gr::correntropy::dsp {

/// A count of symbols since the stream began.
using symbol_index = std::int64_t;

template <class T>
inline const T erased_sample = std::numeric_limits<float>::quiet_NaN();

/// The recent input, one row for each sample of a symbol. Erased samples are NaN, as is the time
/// before the stream began.
template <class T>
class sample_store {
public:
    /// At least `depth` symbols stay readable.
    sample_store(const array_ops<T>& ops, int rows, int depth)
        : d_ops(ops), d_depth(depth), d_rows(rows, sliding_buffer<T>(depth, spare_factor * depth)) {
        for (sliding_buffer<T>& row : d_rows) {
            ops.fill(erased_sample<T>, row.at(-depth), depth);
        }
    }

    /// One past the newest symbol.
    symbol_index head() const { return d_head; }

    view<T> read(int row, symbol_index first, int count) const {
        expect_in_range(first >= d_head - d_depth && first + count <= d_head + d_padding);
        return d_rows[row].at(int(first - d_first)).first(count);
    }

    /// Takes at most `depth` symbols. Returns how many samples were erased.
    int append(const T* samples, int symbols) {
        const int rows = int(d_rows.size());
        make_room(symbols);
        d_one_row.resize(rows > 1 ? symbols : 0);
        int erased = 0;
        for (int row = 0; row < rows; ++row) {
            for (int k = 0; rows > 1 && k < symbols; ++k) {
                // An assignment would move the two parts one by one.
                std::memcpy(&d_one_row[k], &samples[k * rows + row], sizeof(T));
            }
            erased +=
                d_ops.split(rows > 1 ? d_one_row.data() : samples, symbols, place(row, d_head));
        }
        d_head += symbols;
        d_padding = 0;
        return erased;
    }

    /// Makes `symbols` symbols past the head readable until the next append(): `count` samples,
    /// then `filler`.
    void pad(const T* samples, int count, T filler, int symbols) {
        make_room(symbols);
        for (int row = 0; row < int(d_rows.size()); ++row) {
            d_ops.fill(filler, place(row, d_head), symbols);
            if (row < count) {
                d_ops.split(samples + row, 1, place(row, d_head));
            }
        }
        d_padding = symbols;
    }

private:
    /// Rows with room for this many times the depth are seldom moved.
    static constexpr int spare_factor = 3;

    span<T> place(int row, symbol_index k) { return d_rows[row].at(int(k - d_first)); }

    void make_room(int symbols) {
        if (d_head + symbols - d_first > d_rows.front().length()) {
            for (sliding_buffer<T>& row : d_rows) {
                row.slide(int(d_head - d_first));
            }
            d_first = d_head;
        }
    }

    const array_ops<T>& d_ops;
    int d_depth;
    std::vector<sliding_buffer<T>> d_rows;
    /// The symbol at index 0 of the rows.
    symbol_index d_first = 0;
    symbol_index d_head = 0;
    int d_padding = 0;
    std::vector<T> d_one_row;
};

} // namespace gr::correntropy::dsp
