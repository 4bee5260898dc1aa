// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/alphabet.h"

#include <vector>

namespace gr::correntropy::dsp {

/// Points on one axis or in the plane, and the bits of the label that depend on them alone.
struct labelled_factor {
    std::vector<cfloat> points;
    std::vector<unsigned> labels;
    std::vector<int> bits; // places, counted from the least significant
};

/// What a block of outputs is taken to be, beside each one's variance.
struct bit_model {
    shaping prior;
    float outliers; // the share that were hit without anything noticing
};

template <class T>
class bit_ops {
public:
    static const bit_ops& current();
    virtual ~bit_ops() = default;

    /// `factors` has one in the plane, or one for each axis.
    virtual void demap(const std::vector<labelled_factor>& factors, int width,
                       const bit_model& model, float least_variance, view<T> y,
                       view<float> variance, int count, float* bits) const = 0;
};

/// Turns outputs into log P(1) / P(0) of each bit of their label, the most significant first. A
/// point's label is its index.
template <class T>
class demapper {
public:
    explicit demapper(const alphabet<T>& symbols);

    /// Bits a symbol.
    int width() const { return d_width; }
    /// `values` are on the given constellation's scale, and `variance` is against points of unit
    /// power. A variance of no_limit gives zeros.
    void run(const T* values, const float* variance, std::size_t count, const bit_model& model,
             float* bits);

private:
    static constexpr int batch = 64;

    const alphabet<T>& d_symbols;
    const array_ops<T>& d_ops = array_ops<T>::current();
    const bit_ops<T>& d_bits = bit_ops<T>::current();
    int d_width;
    std::vector<labelled_factor> d_factors;
    buffer<T> d_y;
    buffer<float> d_variance;
};

} // namespace gr::correntropy::dsp
