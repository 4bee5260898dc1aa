// SPDX-License-Identifier: GPL-3.0-or-later
// Settles what a blind fit leaves open: the delay, and the rotation.
#pragma once

#include "dsp/acquire/fit.h"

namespace gr::correntropy::dsp {

/// The model whose strongest path comes out with no delay, and with the input's own phase or
/// polarity as nearly as the constellation's symmetry allows.
template <class T>
link_model<T> align_with_input(const window<T>& input, candidate<T> fit, int free_taps,
                               fit_tools<T>& tools);

/// The symmetric rotation of the fit whose outputs are nearest to those of `other`. Empty if the
/// two do not give the same symbols at the same delay.
template <class T>
std::optional<link_model<T>> align_with(const window<T>& input, const candidate<T>& fit,
                                        const link_model<T>& other, fit_tools<T>& tools);

/// The symmetric rotation of `model` whose outputs in the window are nearest to the `known`
/// symbols, with the error power that it leaves on them as its noise.
template <class T>
link_model<T> align_with_known(const window<T>& input, const link_model<T>& model, const T* known,
                               fit_tools<T>& tools);

} // namespace gr::correntropy::dsp
