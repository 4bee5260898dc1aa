// SPDX-License-Identifier: GPL-3.0-or-later
// A model's taps applied to input rows, one row for each sample phase. The first output's input
// starts at index `first` of each row.
#pragma once

#include "dsp/auto/model.h"
#include "dsp/simd/array_ops.h"

#include <vector>

namespace gr::correntropy::dsp {

/// The outputs with the bias added and the carrier still on.
template <class T>
void filter_rows(const array_ops<T>& ops, const tap_layout& layout, const model<T>& fitted,
                 const std::vector<planar_buffer<T>>& rows, int first, planar<T> out, int count) {
    ops.fill(fitted.bias, out, count);
    for (int phase = 0; phase < layout.sps; ++phase) {
        ops.filter(rows[phase].view() + first, fitted.taps.view() + phase * layout.stride,
                   layout.span, out, count);
    }
}

/// The sum of `errors` times the conjugate input, laid out like the taps.
template <class T>
void correlate_rows(const array_ops<T>& ops, const tap_layout& layout,
                    const std::vector<planar_buffer<T>>& rows, int first, planar<T> errors,
                    int count, planar<T> gradient) {
    ops.fill(0, gradient, layout.size());
    for (int phase = 0; phase < layout.sps; ++phase) {
        ops.gradient(rows[phase].view() + first, errors, count, gradient + phase * layout.stride,
                     layout.span);
    }
}

/// Multiplies the model's output by `gain`.
template <class T>
void amplify(const array_ops<T>& ops, model<T>& fitted, T gain) {
    const planar<T> taps = fitted.taps.view();
    ops.combine(gain, taps, 0, taps, taps, fitted.taps.size());
    fitted.bias *= gain;
}

} // namespace gr::correntropy::dsp
