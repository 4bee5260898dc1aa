// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/oscillator.h"

namespace gr::correntropy::dsp {

/// Halves the sample rate with no delay in the count: output m lies at input 2 m.
class halfband {
public:
    /// Keeps frequencies up to `passband`, in cycles an input sample, which is under 1/4.
    explicit halfband(double passband);

    /// Replaces the samples with the outputs that they complete, and returns how many those are.
    int decimate(cfloat* samples, int count);
    /// Inputs after an output's own that it waits for.
    int lead() const { return 2 * int(d_taps.size()); }

private:
    std::vector<float> d_taps; // at 1, 3, 5, ... samples from the middle
    signal d_even, d_odd;
    int d_evens = 0;
    int d_odds;
    bool d_odd_is_next = false;
};

} // namespace gr::correntropy::dsp
