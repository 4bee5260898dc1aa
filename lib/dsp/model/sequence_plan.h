// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/channel_model.h"
#include "dsp/model/link_model.h"

namespace gr::correntropy::dsp {

/// A filter from all rows of the input to one output a symbol.
template <class T>
struct row_filter {
    static constexpr int most_columns = 32;

    int first = 0; // the oldest symbol that it reads, after the output's own
    int columns = 0;
    buffer<T> taps{0}; // most_columns for each row

    T at(int row, int time) const {
        return time >= first && time < first + columns ? taps[row * most_columns + time - first]
                                                       : T{};
    }
    /// The first output's own symbol is at index `start` of each row.
    void apply(const array_ops<T>& ops, const input_rows<T>& rows, int start, span<T> out,
               int count) const {
        ops.fill(0, out, count);
        for (int row = 0; row < int(rows.size()); ++row) {
            ops.filter(rows[row].all() + (start + first), taps.all() + row * most_columns, columns,
                       out, count);
        }
    }
};

/// A channel, and the filters that detecting sequences through it takes.
template <class T>
struct sequence_plan {
    static constexpr int most_rows = 8;
    static constexpr int most_feedback = 28;
    static constexpr int surprise_reach = 12; // symbols

    channel_model<T> channel;
    /// The minimum-MSE decision-feedback equalizer, as sequence_search takes it: the prefilter
    /// gives the targets, and the feedback is the row, with the carrier on.
    row_filter<T> prefilter;
    buffer<T> feedback;
    /// For each row, the inverse of the input's covariance. Its output is what the samples round
    /// one do not predict of it, over the variance of that.
    std::vector<row_filter<T>> surprise;

    /// The error power with right decisions fed back.
    float feedback_noise() const { return 1 / std::max(power(feedback[0]) - 1, 1e-6F); }
};

/// Whether the setup allows sequences to be detected at all.
template <class T>
bool allows_sequences(const link_setup<T>& setup) {
    return setup.layout.rows <= sequence_plan<T>::most_rows &&
           setup.layout.num_taps >= 3 * setup.layout.rows;
}

/// Whether detecting sequences is worth its work, where a linear equalizer and one with feedback
/// would leave these error powers. One that is `in_use` is kept for less.
template <class T>
bool sequences_pay(const alphabet<T>& symbols, float linear_noise, float feedback_noise,
                   bool in_use);

/// The most evidence a symbol that a search finds in a signal that does not lie on these points.
template <class T>
float rival_evidence(const alphabet<T>& symbols);

/// Gives the model a plan for this channel. With `all` false, its taps, their noise and the
/// surprise filters stay as they are. False, and no change, if the channel has no usable plan.
template <class T>
bool plan_sequences(const link_setup<T>& setup, const channel_model<T>& channel,
                    link_model<T>& model, bool all = true);

/// What the model's taps put out `delay` symbols after a unit symbol went into the channel.
template <class T>
T response_through(const tap_layout& layout, const link_model<T>& model,
                   const channel_model<T>& channel, int delay);

} // namespace gr::correntropy::dsp
