// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/auto/tap_layout.h"
#include "dsp/simd/array_ops.h"

#include <vector>

namespace gr::correntropy::dsp {

/// Turns gradients into Newton steps for the taps nearest the centre, using the inverse of a
/// window's covariance.
template <class T>
class whitener {
public:
    whitener(const array_ops<T>& ops, const tap_layout& layout);

    /// `rows` hold `length` samples of each phase. Only `taps` taps round the offset `middle` will
    /// move.
    void prepare(const std::vector<planar_buffer<T>>& rows, int length, int taps, int middle);

    /// How many taps move.
    int size() const { return int(d_slots.size()); }

    /// taps += step * inverse(covariance) * gradient
    void descend(planar<T> gradient, float step, planar<T> taps) const;

private:
    const array_ops<T>& d_ops;
    tap_layout d_layout;
    std::vector<int> d_slots;
    std::vector<T> d_factor; // Cholesky, by columns
    mutable std::vector<T> d_direction;
};

} // namespace gr::correntropy::dsp
