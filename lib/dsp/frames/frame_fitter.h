// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frames/found_frame.h"
#include "dsp/frames/sync_search.h"

namespace gr::correntropy::dsp {

/// Finds frames in the baseband and fits each from its known symbols outwards. Frames that follow
/// each other are one chain, which keeps its channel and its count through a fade.
class frame_fitter {
public:
    /// A chain waits `patience` symbols for a sign that it goes on.
    frame_fitter(link_samples& samples, const frame_layout& layout, const signal_format& format,
                 int patience);

    /// Does the next piece of work, and appends the frames that it completes. False if there is
    /// none until more samples come.
    bool step(bool ended, std::deque<found_frame>& found);
    /// Drops the work in hand, and looks for frames from `time` on.
    void skip_to(double time);
    /// Looks again from `time`, or from the last frame, if that is later.
    void look_again(double time) { skip_to(std::max(time, d_last_end)); }
    void set_centre(double centre) { d_search.set_centre(centre); }

    /// No frame will be found that starts before this.
    double position() const {
        return chained() ? d_last_end
                         : std::max(d_search.position() - (d_was_chain ? path::longest_delay : 0),
                                    d_resumed);
    }
    bool chained() const { return d_confirmed > 0; }

private:
    symbol_range frame_at(std::int64_t index) const;
    bool search(bool ended, std::deque<found_frame>& found);
    bool verified(const sampling& at);
    bool second_shows();
    double in_step(double start) const;
    bool follow(bool ended, std::deque<found_frame>& found);
    bool judge();
    float evidence_of(symbol_range anchor);
    bool is_astray(symbol_range anchor);
    void emit(symbol_index end, std::deque<found_frame>& found);
    void end_chain(symbol_index end, std::deque<found_frame>& found);

    link_samples& d_samples;
    const frame_layout& d_layout;
    const signal_format& d_format;
    int d_patience;
    sync_search d_search;
    path_follower d_follower;

    // Frames of the chain
    std::int64_t d_emitted = 0;
    std::int64_t d_confirmed = 0;
    std::int64_t d_judged = 0;
    float d_credit = 0;                  // the evidence of those that are judged and not confirmed
    std::array<float, 2> d_aliasing{};   // the evidence for a higher carrier, and for a lower
    std::vector<path_profile> d_trusted; // before anything that may lie beyond the chain's end
    bool d_fading = false;               // at that time

    // The last frame that was found
    double d_last_end = -HUGE_VAL;
    double d_last_length = 1;
    bool d_was_chain = false;
    double d_resumed = 0; // where the search last began
};

} // namespace gr::correntropy::dsp
