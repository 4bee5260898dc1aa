// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/array_ops.h"

#include <limits>

namespace gr::correntropy::dsp {

/// Anything weaker is silence.
inline constexpr float least_power = 1e-30F;

/// A stretch of signal's DC and its power about that DC.
template <class T>
struct level {
    T mean{};
    float power = 0;
};

/// Leaves out erased samples and, round by round, those with over `outlier` times the power.
template <class T>
level<T> robust_level(const array_ops<T>& ops, view<T> x, float outlier = is_complex<T> ? 6 : 9) {
    float limit = std::numeric_limits<float>::max();
    const int count = x.size();
    level<T> found;
    for (int round = 0, last_count = -1; round < 12; ++round) {
        const moment_sums<T> sums = ops.moments(x, count, found.mean, limit);
        if (sums.count == 0) {
            break;
        }
        const T shift = sums.first / float(sums.count);
        const float about_centre = sums.second / float(sums.count);
        found = {found.mean + shift, std::max(about_centre - power(shift), 0.0F)};
        // Until the centre has settled, rounding may have eaten the difference above.
        const bool centred = power(shift) <= found.power;
        if (centred && (sums.count == last_count || sums.largest <= outlier * found.power)) {
            break;
        }
        limit = outlier * (centred ? found.power : about_centre);
        last_count = centred ? sums.count : -1;
    }
    return found;
}

/// Scales the samples whose magnitude is over `limit` back to it, and calls `limited(k)` for each.
template <class T, class Limited>
void limit_magnitudes(const array_ops<T>& ops, span<T> x, int count, float limit, Limited limited) {
    if (ops.moments(x, count, 0, limit * limit).count == count) {
        return;
    }
    for (int k = 0; k < count; ++k) {
        if (power(x[k]) > limit * limit) {
            x.set(k, x[k] * (limit / std::abs(x[k])));
            limited(k);
        }
    }
}

} // namespace gr::correntropy::dsp
