// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frames/frame_fitter.h"
#include "dsp/frames/frame_spotter.h"

namespace gr::correntropy::dsp {

/// All the frames of a stream, in order, each from whichever does better: a fit to the baseband, or
/// the engine's blind lock. The fit goes first, and rests while the engine does as well.
class frame_finder {
public:
    /// `clocked` is as for link_samples, and `patience` as for the two finders.
    frame_finder(const beam_list& beams, const blind_stream& blind, const frame_layout& layout,
                 const signal_format& format, bool clocked, int patience);

    /// Does the next piece of work. False if there is none until more samples or outputs come.
    /// `ended` is for the samples, and `blind_ended` for the engine's outputs.
    bool step(bool ended, bool blind_ended);
    /// Whether it has frames in hand. If not, it can look again at samples that have changed.
    bool busy() const { return d_fitter.chained() || !d_fitted.empty() || !d_spotted.empty(); }
    void look_again(double time) { d_fitter.look_again(time); }
    void set_centre(double centre) { d_fitter.set_centre(centre); }

    /// A fitted frame that should not wait for an engine that is not following.
    const found_frame* impatient() const;
    /// Takes the frames among all settled outputs, since what follows will not join on to them.
    void spot_all() { spot(true); }
    /// The stream goes on after steps that took it to have ended.
    void resume();
    /// The next frame, once nothing can come before it or better it.
    std::optional<found_frame> next();

    /// How far the fit has looked. The engine need not search beyond.
    double horizon() const { return d_fitter.position(); }
    /// No frame that is still to come starts before this.
    double clear_until() const;
    /// Nor will earlier samples be read.
    double earliest_read() const { return horizon() - path_follower::look_back; }
    std::int64_t first_unread() const { return d_spotter.position(); }
    /// The most symbols for which a frame can hold up the outputs.
    double longest_wait() const {
        return (d_layout.size() + double(d_layout.anchor().end) + d_patience +
                path_follower::longest_history) *
               d_samples.period();
    }

private:
    double spotter_time() const;
    double length() const { return d_layout.size() * d_samples.period(); }
    void spot(bool ended);
    bool spare_fitter();
    void note_fitted(const found_frame& frame);
    /// Whether the spotter has yet to reach the frame.
    bool may_be_bettered(const found_frame& fitted) const;
    /// A frame of a chain that only the fit found.
    void note_unspotted(const interval& when);

    const blind_stream& d_blind;
    const frame_layout& d_layout;
    int d_patience;
    link_samples d_samples;
    frame_fitter d_fitter;
    frame_spotter d_spotter;

    struct spotted {
        found_frame frame;
        bool good; // so there is no need to fit it
    };
    std::deque<found_frame> d_fitted;
    std::deque<spotted> d_spotted;
    bool d_blind_ended = false;
    // Recent means of the frames' errors
    std::optional<double> d_fitted_error, d_spotted_error;
    double d_next_audition = 0; // until then, fitted frames do not wait for the engine
    double d_back_off = 0;
    double d_last_end = -HUGE_VAL;
    bool d_last_followed = false;
};

} // namespace gr::correntropy::dsp
