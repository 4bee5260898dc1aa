// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/resampler.h"
#include "dsp/frontend/signal_format.h"
#include "dsp/survey/scanner.h"

#include <memory>

namespace gr::correntropy::dsp {

/// Decides which windows the scanner looks at, and when a signal has been seen for long enough.
///
/// Short windows catch bursts, and long ones weak signals. Signals are reported in order of time.
class signal_search {
public:
    static constexpr int longest_window = 8192;

    /// A signal is reported once it has ended, or has lasted for `wanted` symbols.
    signal_search(resampler& wide, const signal_format& format, double wanted);

    void restart(double time, double centre);
    /// Gives up on what lies before `time`.
    void release(double time);
    /// How far it has looked.
    double position() const { return d_origin + double(d_steps) * step; }
    double centre() const { return d_centre; }

    /// Looks on, as far as `head`. If the stream has ended there, it reports what it has.
    std::optional<sighting> next(double head, bool ended);
    /// Asks for the signal that was just reported to be reported again once it is twice as long.
    /// False if it can't get that long.
    bool wait_for_more();
    /// A signal has locked, so the next need not be waited for as long as one that would not.
    void succeeded() { d_wanted = d_least_wanted; }
    /// The best signal in a window that has been passed.
    std::optional<sighting> look_back(interval window) { return d_scanner->look(window); }

private:
    static constexpr int step = 128;

    std::optional<sighting> first_sighting(double end, bool last);
    std::optional<sighting> look(double end, bool last);

    std::unique_ptr<scanner> d_scanner;
    int d_ladder_ratio;
    double d_least_wanted;
    double d_wanted;
    bool d_still_growing = false; // the signal that was last reported
    double d_centre = 0;
    double d_origin = 0;
    double d_floor = 0;
    double d_next_look = 0; // at a faint signal that seems to have ended
    std::int64_t d_steps = 0;
    bool d_exhausted = false;
    std::optional<sighting> d_candidate;
};

} // namespace gr::correntropy::dsp
