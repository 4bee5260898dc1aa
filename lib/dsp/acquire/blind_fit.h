// SPDX-License-Identifier: GPL-3.0-or-later
// Fits that need no decisions and no carrier.
#pragma once

#include "dsp/acquire/fit.h"

namespace gr::correntropy::dsp {

/// Up to `steps` constant-modulus steps of `free_taps` taps, then unit output power.
template <class T>
equalized<T> open_eye(const window<T>& input, link_model<T> start, int free_taps, int steps,
                      fit_tools<T>& tools);

/// For real samples: takes gain and DC from the extremes, not the moments, which is right even if
/// some symbols are much commoner than others.
template <class T>
equalized<T> span_extremes(const window<T>& input, equalized<T> fit, fit_tools<T>& tools);

} // namespace gr::correntropy::dsp
