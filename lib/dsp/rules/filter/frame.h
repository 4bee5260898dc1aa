// SPDX-License-Identifier: GPL-3.0-or-later
// The working memory of an adaptive filter.
//
// The stream is cut into frames at fixed positions, whatever the size of the caller's buffers.
// All periodic work happens at a frame's end, which is why any split gives the same bits.
#pragma once

#include "dsp/core/constellation.h"
#include "dsp/core/sliding_buffer.h"
#include "dsp/rules/filter/decision_feedback.h"

#include <optional>

namespace gr::correntropy::dsp {

/// A squared magnitude below this is silence.
inline constexpr float silent_power = 1e-30F;

template <class T>
struct frame {
    frame(const constellation<T>* points, int forward_taps, int feedback_taps, int sps, int symbols)
        : points(points), forward_taps(forward_taps), feedback_taps(feedback_taps), sps(sps),
          symbols(symbols), input(forward_taps, symbols * sps), decisions(feedback_taps, symbols),
          desired(0, symbols), output(0, symbols), weights(taps()) {
        if (feedback_taps > 0) {
            feedback.emplace(*points, feedback_taps);
        }
    }

    int taps() const { return forward_taps + feedback_taps; }

    /// The samples under the forward taps at a symbol, oldest first.
    view<T> window(int symbol) const { return input.at(symbol * sps - (forward_taps - 1)); }

    /// Where a reference's tap lies in the weights, and its sample in a window.
    int place_of(int reference, int tap) const {
        return forward_taps - (tap + 1) * references + reference;
    }

    /// Feeds back a symbol's output. Returns whether `target` can be trusted.
    bool feed_back(int symbol, T target, bool known) {
        return feedback->decide(output.at(0)[symbol], target, known, weights.all() + forward_taps,
                                decisions.at(symbol));
    }

    /// Keeps the regressors of this many past symbols readable.
    void remember(int past_symbols) {
        input.reach_back(forward_taps + past_symbols * sps);
        // A vector that straddles both sets of taps starts before the oldest decision.
        decisions.reach_back(feedback_taps + past_symbols + max_lanes);
    }

    /// Null in an adaptive filter.
    const constellation<T>* points;
    int forward_taps;
    int feedback_taps;
    int sps;
    int symbols;
    /// The signals that are interleaved in the input.
    int references = 1;

    sliding_buffer<T> input;
    sliding_buffer<T> decisions;
    sliding_buffer<T> desired;
    sliding_buffer<T> output;
    /// The forward taps, then the feedback taps, each with the oldest value's first; then zeros.
    buffer<T> weights;
    std::optional<decision_feedback<T>> feedback;
    /// A decaying peak of the forward window's energy, as of the last frame's end.
    float recent_energy = 0;
    /// While an adaptive filter's input has faded, the least that a window's energy counts as.
    float faded_energy = 0;
    /// The most that an adaptive filter's window has held for long.
    float peak_energy = 0;
};

/// A run of symbols within a frame that are all treated alike.
struct segment {
    int begin;
    int end;
    /// Whether frame::desired holds the wanted output. If not, decisions stand in for it.
    bool supervised;
};

} // namespace gr::correntropy::dsp
