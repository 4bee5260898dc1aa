// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/oscillator.h"

namespace gr::correntropy::dsp {

/// The taps of `response` that stand out from errors of this variance, and their neighbours. The
/// others become 0.
signal significant_part(signal response, double tap_variance);

/// The minimum-MSE equalizer for a channel, no longer than it needs to be.
///
/// `response` and the result are impulse responses at two taps a symbol, with the symbol's own tap
/// in the middle. `noise` is a sample of the channel's noise that starts on a symbol. The result
/// reaches at most `longest_reach` symbols each way.
signal wiener_taps(const signal& response, const signal& noise, int longest_reach);

} // namespace gr::correntropy::dsp
