// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/oscillator.h"

namespace gr::correntropy::dsp {

/// Stretches of samples that were taken at the same instants, one for each input.
using snapshots = std::vector<signal>;

/// Weights by [beam][input].
using beam_weights = std::vector<signal>;

/// The beams that are uncorrelated and of unit power, strongest first, once the inputs are brought
/// to one level. So a jammer has a beam to itself, and the others null it. Beams that would hold
/// nothing, as with a dead input, have weights of 0.
beam_weights principal_beams(const snapshots& inputs);

/// Whether these beams are still about uncorrelated and of unit power, and leave nothing out.
bool still_suit(const beam_weights& weights, const snapshots& inputs);

/// The samples, up to `longest`, by which what `input` shares with `reference` comes later on it. 0
/// unless that is plainly a better match than none.
double lateness(const signal& reference, const signal& input, int longest);

} // namespace gr::correntropy::dsp
