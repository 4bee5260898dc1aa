// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/sparks/spark_ops.h"

#include <array>
#include <optional>

namespace gr::correntropy::dsp {

/// Hands out the peaks of prediction errors, the largest first, while the errors are being changed.
template <class T, int Length>
class error_peaks {
public:
    error_peaks(const spark_ops<T>& ops, view<T> errors) : d_ops(ops), d_errors(errors) {
        changed(0, Length);
    }

    /// The largest that is over `limit`. Its neighbourhood is passed over until it has changed.
    std::optional<int> next(float limit) {
        const auto top = std::max_element(d_heights.begin(), d_heights.end());
        if (!(*top > limit)) {
            return std::nullopt;
        }
        *top = 0;
        const int first = cell * int(top - d_heights.begin());
        int peak = first;
        float highest = 0;
        for (int k = first; k < first + cell; ++k) {
            const float here = power(d_errors[k]);
            peak = here > highest ? k : peak;
            highest = std::max(highest, here);
        }
        return peak;
    }

    void changed(int first, int end) {
        const int from = std::max(first, 0) / cell;
        const int cells = (std::min(end, Length) + cell - 1) / cell - from;
        if (cells > 0) {
            d_ops.cell_peaks(d_errors + from * cell, cells, &d_heights[from]);
        }
    }

private:
    static constexpr int cell = spark_ops<T>::cell;

    const spark_ops<T>& d_ops;
    view<T> d_errors;
    std::array<float, Length / cell> d_heights{};
};

} // namespace gr::correntropy::dsp
