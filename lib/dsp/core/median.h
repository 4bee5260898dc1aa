// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/views.h"

#include <algorithm>

namespace gr::correntropy::dsp {

/// Reorders the values, of which there must be at least one.
inline float median_in_place(float* values, int count) {
    float* const upper = values + count / 2;
    std::nth_element(values, upper, values + count);
    return count % 2 == 1 ? *upper : (*std::max_element(values, upper) + *upper) / 2;
}

/// Of the real and imaginary parts apart.
template <class T>
T median_in_place(span<T> values, int count) {
    return as_sample<T>({median_in_place(values.re(), count),
                         is_complex<T> ? median_in_place(values.im(), count) : 0.0F});
}

/// The median of |z|^2 over its mean, for Gaussian z.
template <class T>
inline constexpr float gaussian_median_power = is_complex<T> ? 0.693147F : 0.454936F;

} // namespace gr::correntropy::dsp
