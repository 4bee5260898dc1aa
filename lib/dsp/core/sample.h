// SPDX-License-Identifier: GPL-3.0-or-later
// Arithmetic that reads the same for real and complex samples.
#pragma once

#include <cmath>
#include <complex>
#include <type_traits>

namespace gr::correntropy::dsp {

using cfloat = std::complex<float>;

template <class T>
inline constexpr bool is_complex = !std::is_floating_point_v<T>;

/// Real numbers in one sample.
template <class T>
inline constexpr int dimensions = is_complex<T> ? 2 : 1;

/// The double-precision type that matches T.
template <class T>
using wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;

template <class T>
T conjugate(T value) {
    if constexpr (is_complex<T>) {
        return std::conj(value);
    } else {
        return value;
    }
}

/// |value|^2
template <class T>
auto power(T value) {
    if constexpr (is_complex<T>) {
        return value.real() * value.real() + value.imag() * value.imag();
    } else {
        return value * value;
    }
}

/// Drops the imaginary part if T is real.
template <class T>
T as_sample(cfloat value) {
    if constexpr (is_complex<T>) {
        return value;
    } else {
        return value.real();
    }
}

/// E|z|^4 / (E|z|^2)^2 for Gaussian z.
template <class T>
inline constexpr float gaussian_kurtosis = is_complex<T> ? 2 : 3;

/// Larger samples count as erased, so that sums of squares stay finite.
inline constexpr float largest_sample = 1e15F;

/// False for NaN too.
template <class T>
bool usable(T value) {
    return power(value) <= largest_sample * largest_sample;
}

} // namespace gr::correntropy::dsp
