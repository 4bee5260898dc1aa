// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/resampler.h"

namespace gr::correntropy::dsp {

/// Keeps DC and the tones that are subtracted right, from what is left once the signal is taken out
/// too. It takes up new tones, and drops those that have gone.
class tone_tracker {
public:
    explicit tone_tracker(const resampler& matched) : d_matched(matched) {}

    /// `rest` is the matched filter's output less the signal, with `carrier` at a standstill.
    void update(excerpt rest, oscillator carrier, tuning& tuned);
    /// Corrects each tone's frequency by how it turns within `rest`, and `rest` with it.
    void retune(excerpt& rest, tuning& tuned) const;
    /// The next update does not follow on from the last.
    void restart() { d_last_time = -HUGE_VAL; }

private:
    /// An amplitude ahead of the matched filter.
    struct estimate {
        cfloat amplitude;
        float variance;
    };

    /// Fits a tone of this frequency, and subtracts it.
    std::optional<estimate> take_out(const oscillator& wave, excerpt& rest) const;

    const resampler& d_matched;
    double d_last_time = -HUGE_VAL;
};

} // namespace gr::correntropy::dsp
