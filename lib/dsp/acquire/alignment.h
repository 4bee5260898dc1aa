// SPDX-License-Identifier: GPL-3.0-or-later
// Settles what a blind fit leaves open: the delay, and the rotation.
#pragma once

#include "dsp/acquire/fit.h"

namespace gr::correntropy::dsp {

/// Whether two models' taps are alike but for gain and phase.
template <class T>
bool same_taps(const array_ops<T>& ops, const link_model<T>& a, const link_model<T>& b);

/// The model whose strongest path comes out with no delay, and with the input's own phase or
/// polarity as nearly as the constellation's symmetry allows.
template <class T>
link_model<T> align_with_input(const window<T>& input, candidate<T> fit, int free_taps, fit_tools<T>& tools);

/// The symmetric rotation of `model` whose output in the window is nearest to that of `other`.
template <class T>
link_model<T> align_with(const window<T>& input, link_model<T> model, const link_model<T>& other);

} // namespace gr::correntropy::dsp
