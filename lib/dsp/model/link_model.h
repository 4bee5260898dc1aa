// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/sample_store.h"
#include "dsp/model/link_setup.h"

#include <memory>
#include <vector>

namespace gr::correntropy::dsp {

/// exp(j (phase + frequency (k - epoch)))
struct carrier {
    symbol_index epoch = 0;
    double phase = 0;     // radians
    double frequency = 0; // radians a symbol

    double phase_at(symbol_index k) const { return phase + frequency * double(k - epoch); }
};

template <class T>
struct sequence_plan;

/// All that turns input into unit-power symbols:
///
///     y(k) = ((taps * (x - dc) scale)(k + slide) + bias) / carrier(k)
template <class T>
struct link_model {
    buffer<T> taps;
    /// Moves the taps along the input, so that a one-sided channel can use them all while the delay
    /// stays fixed.
    int slide = 0;
    T dc{};
    float scale = 1;
    T bias{};
    dsp::carrier carrier;
    float noise = 0.01F; // error power away from impulses
    int prior = 0;       // one of the alphabet's shapings
    int fitted_symbols = 0;
    /// The channel and its noise, if sequences are detected. The taps are then only the best linear
    /// equalizer for it, which says what the delay and rotation are.
    std::shared_ptr<const sequence_plan<T>> sequence;

    /// Starts as a unit centre tap.
    explicit link_model(const tap_layout& layout) : taps(layout.size()) {
        taps.set(layout.slot(0), 1);
    }

    output_law<T> law(const alphabet<T>& symbols) const {
        return symbols.law(symbols.shapings[prior], noise);
    }
};

/// A model that is offered to the tracker.
template <class T>
struct hypothesis {
    link_model<T> model;
    float evidence = 0;     // for each symbol, less what fitting gains on its own window
    int parameters = 0;     // real numbers that were fitted
    symbol_index first = 0; // of the symbols that it was fitted to
    symbol_index end = 0;
    bool continues = false; // with the delay and rotation of the model before it
    bool proved = false;    // it has held a lock on these symbols already
};

/// The evidence that fitting so many real parameters to noise reaches once in exp(`surprise`)
/// tries.
inline float chance_evidence(int parameters, float surprise) {
    return float(parameters) / 2 + std::sqrt(float(parameters) * surprise) + surprise;
}

/// The same against a spinning signal. Taps gain little on that, but any of some hundred
/// frequencies may be lucky.
inline float chance_carrier_evidence(int parameters, float surprise) {
    return float(parameters) / 6 + 4 + surprise;
}

/// Scaled input, one row for each sample of a symbol.
template <class T>
using input_rows = std::vector<buffer<T>>;

/// The outputs with the bias added and the carrier still on. The first output's input starts at
/// index `first` of each row.
template <class T>
void filter_rows(const link_setup<T>& setup, const link_model<T>& model, const input_rows<T>& rows,
                 int first, span<T> out) {
    const tap_layout& layout = setup.layout;
    setup.ops.fill(model.bias, out, out.size());
    for (int row = 0; row < layout.rows; ++row) {
        setup.ops.filter(rows[row].all() + first, model.taps.all() + row * layout.stride,
                         layout.columns, out, out.size());
    }
}

/// The sum of `errors` times the conjugate input, laid out like the taps.
template <class T>
void correlate_rows(const link_setup<T>& setup, const input_rows<T>& rows, int first,
                    view<T> errors, span<T> gradient) {
    const tap_layout& layout = setup.layout;
    setup.ops.fill(0, gradient, layout.size());
    for (int row = 0; row < layout.rows; ++row) {
        setup.ops.gradient(rows[row].all() + first, errors, errors.size(),
                           gradient + row * layout.stride, layout.columns);
    }
}

/// Multiplies the model's output by `gain`.
template <class T>
void amplify(const array_ops<T>& ops, link_model<T>& model, T gain) {
    ops.scale(gain, model.taps.all(), model.taps.all(), model.taps.size());
    model.bias *= gain;
}

} // namespace gr::correntropy::dsp
