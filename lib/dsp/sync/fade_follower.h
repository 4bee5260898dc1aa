// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frames/found_frame.h"
#include "dsp/survey/survey.h"

namespace gr::correntropy::dsp {

/// Receives a signal that fades too fast for the engine, with no known symbols. The rotation may
/// change in a deep fade, but the count of symbols holds.
class fade_follower {
public:
    /// It waits this many symbols for the signal to come back.
    static constexpr int patience = 2048;

    fade_follower(const beam_list& beams, const signal_format& format);

    /// Whether the level of these samples, two a symbol, wanders as it does in fading.
    static bool suits(const excerpt& y);

    /// Tries the signal that was surveyed on this beam. False if its paths don't explain it.
    bool start(const survey& found, const excerpt& y, int beam);
    /// The next stretch that is final. None if more samples are needed, or the signal is over().
    std::optional<found_frame> next(bool ended);
    bool over() const { return d_over && d_emitted >= d_heard; }
    /// Earlier samples will not be read.
    double earliest_read() const;

private:
    bool start_at(const survey& found, const excerpt& y, int beam, int first);
    bool advance();
    bool convincing() const;

    const signal_format& d_format;
    symbol_set d_set;
    link_samples d_samples;
    path_follower d_follower;
    symbol_index d_emitted = 0;
    symbol_index d_heard = 0; // the signal lasts at least until here
    float d_credit = 0;       // the evidence since then
    double d_last_end = 0;
    bool d_over = true;
};

} // namespace gr::correntropy::dsp
