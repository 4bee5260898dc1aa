// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/level.h"

#include <array>
#include <optional>

namespace gr::correntropy::dsp {

/// The power about 0, with the samples that stand far out of the rest left out.
template <class T>
float usual_power(const array_ops<T>& ops, view<T> x, int count) {
    // Gaussian samples lose under 2% by this.
    constexpr float outlier = is_complex<T> ? 6 : 10;
    float limit = std::numeric_limits<float>::max();
    for (int round = 0;; ++round) {
        const moment_sums<T> sums = ops.moments(x, count, 0, limit);
        const float mean = sums.second / float(std::max(sums.count, 1));
        limit = outlier * mean;
        if (sums.largest <= limit || round == 12) {
            return mean;
        }
    }
}

/// Hands out the peaks of prediction errors, the largest first, while the errors are being changed.
template <class T, int Length>
class error_peaks {
public:
    error_peaks(const array_ops<T>& ops, view<T> errors) : d_ops(ops), d_errors(errors) {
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
        for (int k = first + 1; k < first + cell; ++k) {
            peak = power(d_errors[k]) > power(d_errors[peak]) ? k : peak;
        }
        return peak;
    }

    void changed(int first, int end) {
        for (int n = std::max(first, 0) / cell; n * cell < std::min(end, Length); ++n) {
            d_heights[n] =
                d_ops.moments(d_errors + n * cell, cell, 0, std::numeric_limits<float>::max())
                    .largest;
        }
    }

private:
    static constexpr int cell = 16;

    const array_ops<T>& d_ops;
    view<T> d_errors;
    std::array<float, Length / cell> d_heights{};
};

} // namespace gr::correntropy::dsp
