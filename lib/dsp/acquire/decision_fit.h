// SPDX-License-Identifier: GPL-3.0-or-later
// Fits towards symbols, decided or known, with correntropy weights.
#pragma once

#include "dsp/acquire/fit.h"

namespace gr::correntropy::dsp {

/// Makes decisions on the outputs as they are.
template <class T>
candidate<T> decide(const window<T>& input, equalized<T> fit);

/// Filters the window with a finished model, and makes decisions.
template <class T>
candidate<T> evaluate(const window<T>& input, link_model<T> model, fit_tools<T>& tools);

/// Finds the carrier of unit-power outputs blind, and makes first decisions.
template <class T>
candidate<T> find_carrier(const window<T>& input, equalized<T> fit, fit_tools<T>& tools);

/// Up to `steps` steps of gain, DC, carrier and `free_taps` taps, until the score stops growing.
template <class T>
candidate<T> refine(const window<T>& input, candidate<T> fit, int free_taps, int steps, fit_tools<T>& tools);

/// The same towards the window's `known` symbols, which also give the carrier.
template <class T>
candidate<T> fit_known(const window<T>& input, link_model<T> start, const T* known, int free_taps,
                       int steps, fit_tools<T>& tools);

} // namespace gr::correntropy::dsp
