// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/sync/symbol_detector.h"

namespace gr::correntropy::dsp {

/// The Wiener equalizer for the channel between the detector's decisions and `y`, over `count`
/// symbols from `first`. The channel is fitted `reach` symbols each way. None if that does not
/// explain `y`.
std::optional<equalizer_plan> plan_from_decisions(const symbol_detector& detector, int first,
                                                  int count, const signal& y, int reach);

} // namespace gr::correntropy::dsp
