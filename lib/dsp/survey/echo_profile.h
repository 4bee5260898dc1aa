// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/excerpt.h"

namespace gr::correntropy::dsp {

/// How long the channel and its equalizer are, in symbols.
struct echo_profile {
    static constexpr int longest_echo = 100;

    int spread = 0;  // the last significant echo
    int ringing = 0; // how long the channel's inverse takes to die away
    /// That inverse at one tap a symbol, if every echo is weaker and later than the main path.
    signal inverse{1};

    /// `y`, at two samples a symbol, through that inverse.
    excerpt undone(excerpt y) const;
};

/// From the autocorrelation of the matched filter's output `y`, at two samples a symbol. What the
/// inverse has left after `ringing` is under `tolerance` of its energy.
echo_profile measure_echoes(excerpt y, double tolerance);

} // namespace gr::correntropy::dsp
