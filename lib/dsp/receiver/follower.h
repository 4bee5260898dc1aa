// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/fit_test.h"
#include "dsp/receiver/lock_monitor.h"
#include "dsp/receiver/output_queue.h"
#include "dsp/receiver/state.h"

namespace gr::correntropy::dsp {

struct following_options {
    bool taps_fixed;
    bool remove_impulses;
    symbol_index oldest; // output that is still queued
    symbol_index end; // of the stream; what follows is padding, and no sign that the signal ended
};

/// What following one block brought.
struct followed_block : block_report {
    bool ended_lock; // a locked signal ended, at monitor().ended()
};

/// Runs one model: tracks with it, tests its outputs, and queues those that hold its signal.
template <class T>
class follower {
public:
    follower(const link_setup<T>& setup, int delay);

    /// Its outputs may be used from `first` on, and from `trusted` on they are used unseen. The
    /// tracker starts earlier if the model was fitted earlier, so that those symbols count towards
    /// a lock.
    void start(const hypothesis<T>& found, symbol_index first, std::optional<symbol_index> trusted,
               symbol_index head);
    /// Follows the next block, for which the tracker must have input.
    followed_block step(const sample_store<T>& input, const following_options& options,
                        output_queue<T>& queue);

    /// Lets go of the outputs before `oldest`. Call once a block.
    void release(symbol_index oldest) { d_made.release(oldest); }

    state now() const { return d_state; }
    const tracker<T>& tracking() const { return d_tracker; }
    const lock_monitor& monitor() const { return d_monitor; }
    finding found() const { return d_test.found(); }
    /// The evidence a symbol that another model must beat.
    float standing() const;

private:
    void on(event what, bool taps_fixed) { d_state = after(what, taps_fixed); }
    void close(const following_options& options, output_queue<T>& queue);
    void open(symbol_index oldest, output_queue<T>& queue);
    void put(symbol_index first, symbol_index last, symbol_index oldest, output_queue<T>& queue);

    tracker<T> d_tracker;
    lock_monitor d_monitor;
    fit_test<T> d_test;
    output_queue<T> d_made; // every output, used or not

    state d_state = state::searching;
    bool d_continues = false; // the rotation and delay of the model before
    bool d_has_ended = false; // a signal of this model's
    symbol_index d_first = 0; // output that this model may still write
    symbol_index d_used = 0;  // outputs before this are queued, or passed over
    symbol_index d_lock_from = 0;
    symbol_index d_deadline = 0; // for a signal to begin
};

} // namespace gr::correntropy::dsp
