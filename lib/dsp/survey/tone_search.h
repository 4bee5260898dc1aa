// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/excerpt.h"

namespace gr::correntropy::dsp {

inline constexpr int most_tones = 6;

/// Takes a tone of known frequency out of `x`, and returns its amplitude. That is 0 if it does not
/// stand out from the spectrum round it.
cfloat remove_known_tone(excerpt& x, const oscillator& wave);

/// Takes up to `most` steady tones within `band` of 0 out of `x`, strongest first. Lines that come
/// and go, as those of a preamble do, are left alone.
std::vector<tone> find_tones(excerpt& x, double band, int most);

} // namespace gr::correntropy::dsp
