// SPDX-License-Identifier: GPL-3.0-or-later
// Fits towards symbols, decided or known, by maximum likelihood.
#pragma once

#include "dsp/acquire/fit.h"

namespace gr::correntropy::dsp {

/// Filters the window with a finished model, and makes decisions.
template <class T>
candidate<T> evaluate(const window<T>& input, link_model<T> model, fit_tools<T>& tools);

/// Finds the carrier of unit-power outputs blind, and makes first decisions.
template <class T>
candidate<T> find_carrier(const window<T>& input, equalized<T> fit, fit_tools<T>& tools);

/// The gain and shaping under which the outputs are likeliest, if those differ from the fit's own.
template <class T>
std::optional<candidate<T>> find_shaping(const window<T>& input, const candidate<T>& fit,
                                         fit_tools<T>& tools);

/// The log-likelihood ratio of the fit against the Gaussian noise that suits its outputs best.
template <class T>
float evidence_for(const link_setup<T>& setup, const candidate<T>& fit);

/// The same against a carrier half way to the next symmetric rotation.
template <class T>
float evidence_for_carrier(const link_setup<T>& setup, const candidate<T>& fit);

/// Up to `steps` steps of gain, DC, carrier and `free_taps` taps, until the evidence stops growing.
template <class T>
candidate<T> refine(const window<T>& input, candidate<T> fit, int free_taps, int steps,
                    fit_tools<T>& tools);

/// The same towards the window's `known` symbols, which also give the carrier.
template <class T>
candidate<T> fit_known(const window<T>& input, link_model<T> start, const T* known, int free_taps,
                       int steps, fit_tools<T>& tools);

} // namespace gr::correntropy::dsp
