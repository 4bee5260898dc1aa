// SPDX-License-Identifier: GPL-3.0-or-later
// The receiver's states, and every transition between them. docs/architecture.md draws them.
#pragma once

namespace gr::correntropy::dsp {

enum class state {
    searching, // no model: the input passes through
    on_trial,  // a model runs, but its signal is not there, so the input still passes through
    following, // its outputs are used, but no lock is claimed
    locked,
};

enum class event {
    model_found, // blind, in a window that may start before the signal does
    model_given, // by training, by the user, or as the carrier for fixed taps
    signal_seen, // but the lock test does not hold
    signal_proved,
    signal_ended,
    time_up, // with no signal in sight
};

constexpr state after(event what, bool taps_fixed) {
    switch (what) {
    case event::model_found:
        return state::on_trial;
    case event::model_given:
    case event::signal_seen:
        return state::following;
    case event::signal_proved:
        return state::locked;
    case event::signal_ended:
        return taps_fixed ? state::following : state::on_trial;
    case event::time_up:
        return taps_fixed ? state::following : state::searching;
    }
    return state::searching;
}

} // namespace gr::correntropy::dsp
