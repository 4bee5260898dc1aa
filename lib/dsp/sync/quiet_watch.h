// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frames/band_spectra.h"
#include "dsp/frontend/signal_format.h"

namespace gr::correntropy::dsp {

/// Tells when the search for a clock can sleep, since it has long been fruitless and the spectrum
/// is still the same: that of noise, or of some other kind of signal.
class quiet_watch {
public:
    quiet_watch(const baseband& input, const signal_format& format);

    /// Watches from `time` on. What it has seen stays, unless that leaves a gap or another band.
    void restart(double time, double centre);
    /// The search has had some success.
    void forget();
    /// Looks on, as far as `head`. Returns whether the search can sleep through all of that.
    bool quiet_until(double head);

private:
    bool next_is_usual();

    const baseband& d_input;
    band_spectra d_spectra;
    int d_segments; // in a step

    double d_time = 0; // of the next step
    double d_centre = 0;
    std::int64_t d_quiet_steps = 0;            // in a row
    std::deque<band_spectra::powers> d_recent; // of those, the newest first
    band_spectra::powers d_usual;              // of them all
};

} // namespace gr::correntropy::dsp
