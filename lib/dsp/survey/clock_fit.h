// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/excerpt.h"

namespace gr::correntropy::dsp {

/// The symbol clock of the matched filter's output `y`, taken twice a tick of a clock that is
/// already right to a fraction of a symbol over the window. It ticks where the power peaks.
///
/// The two band edges are filtered to one shape first. Their product then holds no noise from the
/// data, whatever the echoes, so dense constellations get as exact a clock as they need.
oscillator fit_clock(const excerpt& y, double rolloff);

} // namespace gr::correntropy::dsp
