// SPDX-License-Identifier: GPL-3.0-or-later
// Fits that need no decisions and no carrier.
#pragma once

#include "dsp/acquire/fit.h"

namespace gr::correntropy::dsp {

/// A centre tap. After attempt 0 a second tap leads to another minimum, and is somewhere new each
/// time.
template <class T>
link_model<T> blind_start(const window<T>& input, unsigned attempt);

/// Up to `steps` constant-modulus steps of `free_taps` taps, then unit output power.
template <class T>
equalized<T> open_eye(const window<T>& input, link_model<T> start, int free_taps, int steps,
                      fit_tools<T>& tools);

} // namespace gr::correntropy::dsp
