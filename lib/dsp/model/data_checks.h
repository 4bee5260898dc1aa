// SPDX-License-Identifier: GPL-3.0-or-later
// Tells data from the other things that can sit on a constellation: tones, patterns and subsets.
// Outputs have unit power, and `scratch` has room for as many.
#pragma once

#include "dsp/model/link_setup.h"

namespace gr::correntropy::dsp {

/// Whether outputs have collapsed onto the inner points, one side or a line, or two of them
/// foretell the next. Cheap enough for every block.
template <class T>
bool idling(const link_setup<T>& setup, view<T> y,
            span<T> scratch);

/// Whether `a` correlates with `b`, by more than `share` of its power, at a lag from 1 to `lags`.
template <class T>
bool matches_delayed(const array_ops<T>& ops, view<T> a, view<T> b, int count, int lags,
                     float share);

/// Whether decisions repeat within `period` symbols, or are a real signal and its own echo.
template <class T>
bool repeats(const link_setup<T>& setup, view<T> decisions,
             int period, span<T> scratch);

/// Whether decisions leave much of the constellation unused.
template <class T>
bool uses_few_points(const alphabet<T>& symbols, view<T> decisions);

} // namespace gr::correntropy::dsp
