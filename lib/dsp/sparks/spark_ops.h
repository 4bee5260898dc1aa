// SPDX-License-Identifier: GPL-3.0-or-later
// The vector loops that run many times for each spark.
#pragma once

#include "dsp/core/views.h"

#include <array>

namespace gr::correntropy::dsp {

template <class T>
class spark_ops {
public:
    static constexpr int cell = 16;
    static constexpr int row_length = 64;

    /// The loops for the current instruction set.
    static const spark_ops& current();

    virtual ~spark_ops() = default;

    /// The power about 0, with the samples that stand far out of the rest left out.
    virtual float usual_power(view<T> x, int count) const = 0;
    /// The greatest power in each of so many cells.
    virtual void cell_peaks(view<T> x, int cells, float* peaks) const = 0;
    /// The weighted sum of four rows that follow each other.
    virtual void mix_rows(view<T> rows, const std::array<float, 4>& weights, span<T> out) const = 0;
    /// out[k] = the sum over a row of x[i + k] conj(row[i]), for k < places
    virtual void match_row(view<T> x, view<T> row, int places, T* out) const = 0;
};

} // namespace gr::correntropy::dsp
