// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/alphabet.h"
#include "dsp/model/tap_layout.h"

namespace gr::correntropy::dsp {

/// What every stage of a receiver knows from the start.
template <class T>
struct link_setup {
    link_setup(const constellation<T>& points, const tap_layout& taps)
        : symbols(points), layout(taps) {}
    link_setup(alphabet<T> known, const tap_layout& taps)
        : symbols(std::move(known)), layout(taps) {}

    alphabet<T> symbols;
    tap_layout layout;
    float widest_offset = 0.02F; // of the carrier, that is searched, in cycles a symbol
    bool centred = false;        // the input's mean is known to be 0, which beats a window's
    /// For an owner that finds new signals by itself, and goes back to their start. After so many
    /// symbols the receiver is frugal: input that does not lock gets little work.
    std::optional<int> frugal_after;
    const array_ops<T>& ops = array_ops<T>::current();
    const array_ops<float>& real_ops = array_ops<float>::current();
    const symbol_ops<T>& judge = symbol_ops<T>::current();
};

} // namespace gr::correntropy::dsp
