// SPDX-License-Identifier: GPL-3.0-or-later
// Fits that need no decisions and no carrier.
#pragma once

#include "dsp/acquire/fit.h"

namespace gr::correntropy::dsp {

/// Up to `steps` constant-modulus steps of `free_taps` taps, then unit output power.
template <class T>
equalized<T> open_eye(const window<T>& input, link_model<T> start, int free_taps, int steps,
                      fit_tools<T>& tools);

} // namespace gr::correntropy::dsp
