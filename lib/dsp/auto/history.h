// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/auto/model.h"
#include "dsp/simd/array_ops.h"

#include <limits>
#include <vector>

namespace gr::correntropy::dsp {

/// The recent input, one row for each sample phase. Erased samples are NaN, as is the time
/// before the stream began.
template <class T>
class history {
public:
    /// At least `depth` symbols stay readable.
    history(const array_ops<T>& ops, int sps, int depth)
        : d_ops(ops), d_depth(depth), d_rows(sps, planar_buffer<T>(4 * depth)), d_first(-depth) {
        for (const planar_buffer<T>& row : d_rows) {
            ops.fill(std::numeric_limits<float>::quiet_NaN(), row.view(), depth);
        }
    }

    /// One past the newest symbol.
    symbol_index head() const { return d_head; }
    planar<T> at(int phase, symbol_index k) const { return d_rows[phase].view() + (k - d_first); }

    /// Takes at most `depth` symbols, or block_symbols if sps is above 1. Returns how many samples
    /// were erased.
    int append(const T* samples, int symbols) {
        const int sps = int(d_rows.size());
        make_room(symbols);
        int erased = 0;
        for (int phase = 0; phase < sps; ++phase) {
            for (int k = 0; sps > 1 && k < symbols; ++k) {
                d_one_phase[k] = samples[k * sps + phase];
            }
            erased += d_ops.split(sps > 1 ? d_one_phase : samples, symbols, at(phase, d_head));
        }
        d_head += symbols;
        return erased;
    }

    /// Writes `symbols` symbols past the head, which stays: `count` samples, then `filler`.
    void pad(const T* samples, int count, T filler, int symbols) {
        make_room(symbols);
        for (int phase = 0; phase < int(d_rows.size()); ++phase) {
            d_ops.fill(filler, at(phase, d_head), symbols);
            if (phase < count) {
                d_ops.split(samples + phase, 1, at(phase, d_head));
            }
        }
    }

private:
    void make_room(int symbols) {
        if (d_head + symbols - d_first > d_rows.front().size()) {
            for (int phase = 0; phase < int(d_rows.size()); ++phase) {
                d_rows[phase].view().copy_from(at(phase, d_head - d_depth), d_depth);
            }
            d_first = d_head - d_depth;
        }
    }

    const array_ops<T>& d_ops;
    int d_depth;
    std::vector<planar_buffer<T>> d_rows;
    symbol_index d_first;
    symbol_index d_head = 0;
    T d_one_phase[block_symbols] = {};
};

} // namespace gr::correntropy::dsp
