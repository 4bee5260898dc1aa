// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/resampler.h"
#include "dsp/frontend/signal_format.h"
#include "dsp/survey/echo_profile.h"
#include "dsp/survey/scanner.h"

namespace gr::correntropy::dsp {

/// All that can be known of a signal without decisions.
struct survey {
    interval when;
    tuning tuned;
    bool exact_carrier = false; // otherwise it is only the centre of the band
    oscillator clock;
    double strength = 0;
    echo_profile echoes;

    /// Whether this carrier and clock are so like its own that the equalizer would not mind.
    bool same_signal(const oscillator& carrier, const oscillator& other_clock) const;
    /// The evidence in one symbol.
    double line_snr() const { return strength / when.length(); }
    /// The matched filter's output from the first tick on, at `sps` samples a symbol.
    excerpt filtered(resampler& matched, int sps) const {
        return matched.sample(tuned, {clock.tick_near(when.start), when.end},
                              1 / (sps * clock.frequency));
    }
};

/// Measures a sighted signal on the stored samples: tones, clock, carrier and echoes, in turn.
class surveyor {
public:
    /// `symmetry` and `spacing` are those of the constellation at unit power.
    surveyor(const baseband& input, resampler& wide, resampler& matched,
             const signal_format& format, int symmetry, float spacing);

    /// Reads nothing outside `readable`. `dc` is what has been learned of it so far.
    survey measure(const sighting& seen, interval readable, cfloat dc);

private:
    void find_interference(survey& found, interval readable);
    bool find_carrier(survey& found);

    const baseband& d_input;
    resampler& d_wide;
    resampler& d_matched;
    const signal_format& d_format;
    int d_symmetry;
    float d_spacing;
};

} // namespace gr::correntropy::dsp
