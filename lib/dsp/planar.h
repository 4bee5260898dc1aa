// SPDX-License-Identifier: GPL-3.0-or-later
// Samples with real and imaginary parts in separate arrays, which is how vector code wants them.
#pragma once

#include "dsp/core/views.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace gr::correntropy::dsp {

/// A pointer to planar samples. `im` is unused when T is real.
template <class T>
struct planar {
    float* re = nullptr;
    float* im = nullptr;

    planar operator+(std::ptrdiff_t offset) const {
        return {re + offset, is_complex<T> ? im + offset : nullptr};
    }
    planar operator-(std::ptrdiff_t offset) const { return *this + -offset; }

    T operator[](std::ptrdiff_t index) const {
        if constexpr (is_complex<T>) {
            return {re[index], im[index]};
        } else {
            return re[index];
        }
    }

    void set(std::ptrdiff_t index, T value) const {
        re[index] = std::real(value);
        if constexpr (is_complex<T>) {
            im[index] = value.imag();
        }
    }

    void clear(int count) const {
        std::fill_n(re, count, 0.0F);
        if constexpr (is_complex<T>) {
            std::fill_n(im, count, 0.0F);
        }
    }

    /// The ranges may overlap.
    void copy_from(planar source, int count) const {
        std::memmove(re, source.re, sizeof(float) * count);
        if constexpr (is_complex<T>) {
            std::memmove(im, source.im, sizeof(float) * count);
        }
    }
};

/// Owns zeroed planar samples, padded so that whole vectors may run past the end.
template <class T>
class planar_buffer {
public:
    explicit planar_buffer(int size = 0)
        : d_size(size), d_stride(round_up(size, max_lanes) + max_lanes),
          d_floats(std::size_t(d_stride) * dimensions<T>) {}

    int size() const { return d_size; }
    void clear() { std::fill(d_floats.begin(), d_floats.end(), 0.0F); }

    /// Like a span's, the view's constness is shallow.
    planar<T> view() const {
        auto* first = const_cast<float*>(d_floats.data()); // NOLINT(*-const-cast)
        return {first, is_complex<T> ? first + d_stride : nullptr};
    }
    T operator[](std::ptrdiff_t index) const { return view()[index]; }
    void set(std::ptrdiff_t index, T value) { view().set(index, value); }

private:
    int d_size;
    int d_stride;
    aligned_vector<float> d_floats;
};

} // namespace gr::correntropy::dsp
