// SPDX-License-Identifier: GPL-3.0-or-later
// Samples with real and imaginary parts in separate arrays, which is how vector code wants them.
#pragma once

#include "dsp/core/aligned_vector.h"
#include "dsp/core/sample.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace gr::correntropy::dsp {

/// Floats in the widest vector of any target.
inline constexpr int max_lanes = 16;

constexpr int round_up(int count, int unit) { return (count + unit - 1) / unit * unit; }

#ifdef NDEBUG
inline constexpr bool range_checked = false;
#else
inline constexpr bool range_checked = true;
#endif

/// Throws in a build with assertions, and costs nothing in others.
inline void expect_in_range(bool holds) {
    if (range_checked && !holds) {
        throw std::out_of_range("samples were accessed out of range");
    }
}

/// Samples to read. A vector that starts inside a view may run past its end, into padding.
template <class T>
class view {
public:
    view() = default;
    view(const float* re, int to_imaginary, int size)
        : d_re(re), d_to_imaginary(to_imaginary), d_size(size) {}

    int size() const { return d_size; }
    const float* re() const {
        expect_in_range(d_size > 0 && before() >= 0);
        return d_re;
    }
    const float* im() const { return re() + d_to_imaginary; }

    T operator[](int index) const {
        expect_in_range(index < d_size && index >= -before());
        if constexpr (is_complex<T>) {
            return {d_re[index], (d_re + d_to_imaginary)[index]};
        } else {
            return d_re[index];
        }
    }

    /// Starts `offset` samples later. The samples passed over stay within reach of a negative one.
    view operator+(int offset) const {
        view moved = *this;
        moved.d_re += offset;
        moved.d_size -= offset;
#ifndef NDEBUG
        moved.d_before += offset;
#endif
        return moved;
    }

    view operator-(int offset) const { return *this + -offset; }

    view first(int count) const {
        expect_in_range(count <= d_size);
        view shorter = *this;
        shorter.d_size = count;
        return shorter;
    }

private:
    // Sixteen bytes, so that a view is passed in registers.
    const float* d_re = nullptr;
    int d_to_imaginary = 0;
    int d_size = 0;
#ifdef NDEBUG
    static int before() { return 0; }
#else
    int before() const { return d_before; }
    int d_before = 0;
#endif
};

/// Samples to read and write.
template <class T>
class span : public view<T> {
public:
    span() = default;
    span(float* re, int to_imaginary, int size) : view<T>(re, to_imaginary, size) {}

    // A span is only ever made from memory that may be written.
    float* re() const { return const_cast<float*>(view<T>::re()); }
    float* im() const { return const_cast<float*>(view<T>::im()); }

    span<float> real() const { return {re(), 0, this->size()}; }
    span<float> imaginary() const { return {im(), 0, this->size()}; }

    span operator+(int offset) const { return span(view<T>::operator+(offset)); }
    span operator-(int offset) const { return *this + -offset; }
    span first(int count) const { return span(view<T>::first(count)); }

    void set(int index, T value) const {
        const span at = *this + index;
        *at.re() = std::real(value);
        if constexpr (is_complex<T>) {
            *at.im() = value.imag();
        }
    }

    void clear(int count) const {
        if (count > 0) {
            std::fill_n(first(count).re(), count, 0.0F);
            std::fill_n(im(), is_complex<T> ? count : 0, 0.0F);
        }
    }

    /// The ranges may overlap.
    void copy_from(view<T> source, int count) const {
        if (count > 0) {
            std::memmove(first(count).re(), source.first(count).re(), sizeof(float) * count);
            if constexpr (is_complex<T>) {
                std::memmove(im(), source.im(), sizeof(float) * count);
            }
        }
    }

private:
    explicit span(view<T> same) : view<T>(same) {}
};

/// Owns zeroed samples, padded so that whole vectors may run past the end.
template <class T>
class buffer {
public:
    // Inlined into every constructor, it would add a sixth to the rules' build time.
    [[gnu::noinline]] explicit buffer(int size = 0)
        : d_size(size), d_stride(round_up(size, max_lanes) + max_lanes),
          d_floats(size > 0 ? std::size_t(d_stride) * dimensions<T> : 0) {}

    int size() const { return d_size; }
    void clear() { std::fill(d_floats.begin(), d_floats.end(), 0.0F); }

    view<T> all() const { return {d_floats.data(), d_stride, d_size}; }
    span<T> all() { return {d_floats.data(), d_stride, d_size}; }
    T operator[](int index) const { return all()[index]; }
    void set(int index, T value) { all().set(index, value); }

private:
    int d_size;
    int d_stride;
    aligned_vector<float> d_floats;
};

} // namespace gr::correntropy::dsp
