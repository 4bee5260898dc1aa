// SPDX-License-Identifier: GPL-3.0-or-later
// Tells data from the other things that can sit on a constellation: tones and repeating patterns.
#pragma once

#include "dsp/simd/array_ops.h"

namespace gr::correntropy::dsp {

/// What a stretch of outputs holds.
enum class content { data, pattern, tone };

/// A tone, or silence, is foretold by one output, and a pattern by two. Cheap enough for every
/// block. The outputs should have about unit power.
template <class T>
content content_of(const array_ops<T>& ops, view<T> y);

/// Whether `x`, less its mean, matches itself by more than `share` of its power at a lag from 1 to
/// `lags`.
template <class T>
bool repeats(const array_ops<T>& ops, view<T> x, int lags, float share);

/// The evidence for each output that Gaussian noise gains by taking on the outputs' spectrum.
template <class T>
float colour_evidence(const array_ops<T>& ops, view<T> y);

} // namespace gr::correntropy::dsp
