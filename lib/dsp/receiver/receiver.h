// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/acquire/acquisition.h"
#include "dsp/acquire/trainer.h"
#include "dsp/receiver/follower.h"
#include "dsp/receiver/pass_through.h"
#include "dsp/receiver/readings.h"

namespace gr::correntropy::dsp {

/// What the receiver is told. It survives a reset.
template <class T>
struct receiver_settings {
    link_setup<T> link;
    std::vector<T> training; // moved and scaled like the alphabet's points
    bool adapt_after_training;
    bool remove_impulses;
    bool frozen = false;
    bool seek_sequences = allows_sequences(link);
};

/// Runs tracking, training, acquisition and pass-through in turn, once a block of input.
///
/// The tracker works on the newest input and queues its outputs. When acquisition finds a model,
/// the tracker goes back to the oldest output still queued, so a burst is right from its start.
template <class T>
class receiver {
public:
    /// Symbols of latency that acquisition can use.
    static constexpr int look_ahead = 7 * block_symbols;
    static int delay(const tap_layout& layout) { return look_ahead + layout.lead(); }

    explicit receiver(const receiver_settings<T>& settings);

    /// The input symbol whose output take() gives next.
    symbol_index oldest() const { return d_input.head() - d_delay; }
    /// Symbols that take() accepts before the next block is complete.
    int room() const { return block_symbols - int(d_input.head() % block_symbols); }
    /// Takes up to room() symbols and gives as many outputs. Returns the erased samples.
    int take(const T* in, int count, const output_rows<T>& out, origin* origins);
    /// Writes the outputs that are still to come if the stream ends after `count` more samples,
    /// too few to complete a symbol. Returns how many: delay(), and one more if count > 0.
    int peek(const T* in, int count, const output_rows<T>& out, origin* origins);
    /// Whether any input has been taken.
    bool streaming() const { return d_input.head() > 0; }
    /// Starts from the taps and readings that `earlier` had at the end of its stream.
    void inherit(receiver& earlier);

    /// Training begins on the symbol that holds this sample, counted from the next one taken.
    void expect_training(std::int64_t sample);
    /// Uses this model from the next output on.
    void impose(const link_model<T>& given);

    /// Searches for nothing until this signal is due, and then tries its model from its start.
    void expect(hypothesis<T> known);

    /// The model in use, unless it is only a guess and a better one is held.
    const link_model<T>& best_model() const;
    /// Of the last locked symbols, to the input as it is. A linear model has no use for it, so it
    /// is measured only when asked for, or before those symbols are gone.
    const std::optional<channel_model<T>>& channel();
    const receiver_readings& readings() const { return d_readings; }

private:
    bool taps_fixed() const {
        return d_settings.frozen || (d_trained && !d_settings.adapt_after_training);
    }
    bool tracking() const { return d_follower.now() != state::searching; }
    following_options options(symbol_index end) const {
        return {taps_fixed(), d_settings.remove_impulses, oldest(), end};
    }

    void next_block();
    void measure_channel();
    void hold_fixed_taps();
    void track();
    void train(bool ended);
    bool beyond_improving() const;
    void search();
    void meet_expected(bool ended);
    void pass_through_rest(pass_through<T>& pass, output_queue<T>& queue, symbol_index end);

    void follow(const hypothesis<T>& found, std::optional<symbol_index> trusted);
    void record(const followed_block& block);
    void apply_training(const hypothesis<T>& trained, symbol_index start);
    hypothesis<T> carrier_only(hypothesis<T> found) const;

    const receiver_settings<T>& d_settings;
    const link_setup<T>& d_setup;
    int d_delay;
    sample_store<T> d_input;
    fit_tools<T> d_tools;
    acquisition<T> d_acquisition;
    trainer<T> d_trainer;
    follower<T> d_follower;
    pass_through<T> d_pass;
    output_queue<T> d_queue;
    receiver_readings d_readings;

    link_model<T> d_plain;               // the input as it is
    std::optional<link_model<T>> d_held; // the last model that was locked, trained or given
    std::optional<hypothesis<T>> d_expected;
    bool d_trained = false;
    std::optional<symbol_index> d_sequence; // where training last began, in the present signal
    symbol_index d_settled = 0; // outputs before this belong to an earlier signal, and stay
    symbol_index d_onset = 0;   // the input changed here
    symbol_index d_last_signal = std::numeric_limits<int>::min(); // the end of the last good block
    symbol_index d_lock_start = 0;                                // and where its signal began
    std::optional<channel_model<T>> d_channel;
    symbol_index d_channel_end = d_last_signal;
};

} // namespace gr::correntropy::dsp
