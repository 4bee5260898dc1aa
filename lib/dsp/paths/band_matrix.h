// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/growing.h"

#include <vector>

namespace gr::correntropy::dsp {

/// The normal equations for a stretch of symbols, the newest first. Row q holds the terms that link
/// symbol q with itself and with the `length` - 1 before it.
struct band_matrix {
    int length = 0;
    int stride = 0; // leaves a vector of zeros after each row
    int count = 0;  // of the rows that matter; some more take what spills over
    growing<cfloat> rows;
    growing<cfloat> sums; // the right-hand side
    growing<cfloat> work;

    void clear(int row_length, int row_count) {
        length = row_length;
        stride = round_up(length, max_lanes) + max_lanes;
        count = row_count;
        const int all = count + std::max(length, max_lanes);
        rows.make_room(all * stride);
        sums.make_room(all + max_lanes);
        rows.all().clear(all * stride);
        sums.all().clear(all + max_lanes);
    }
    span<cfloat> row(int q) { return rows.all() + q * stride; }
    view<cfloat> row(int q) const { return rows.all() + q * stride; }
};

/// One beam's samples, and the channel that made them. Each has a vector of padding to spare.
struct band_samples {
    int newest; // the first sample that row 0 is the newest symbol of
    int rows;   // samples a symbol: 1 or 2
    view<cfloat> values;
    view<float> precisions;
    std::vector<view<cfloat>> gains; // for each path
    view<cfloat> pulses;             // [lag in samples][path], over the band's length
    cfloat centre;                   // the symbols' mean
};

/// For symbols of type T and unit variance.
template <class T>
class band_ops {
public:
    static const band_ops& current();
    virtual ~band_ops() = default;

    virtual void add(const band_samples& samples, band_matrix& band) const = 0;
    /// Takes each symbol out of the rows of those before it: as known where `known` is usable, and
    /// otherwise as Gaussian. Each row is then that of a decision-feedback equalizer.
    virtual void eliminate(const cfloat* known, band_matrix& band) const = 0;
};

} // namespace gr::correntropy::dsp
