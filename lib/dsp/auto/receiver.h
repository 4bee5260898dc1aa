// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/auto/acquisition.h"
#include "dsp/auto/lock_monitor.h"
#include "dsp/auto/output_queue.h"
#include "dsp/auto/pass_through.h"
#include "dsp/auto/tracker.h"
#include "dsp/auto/trainer.h"

namespace gr::correntropy::dsp {

/// What auto_equalizer is told. It survives a reset.
template <class T>
struct receiver_settings {
    alphabet<T> symbols;
    tap_layout layout;
    std::vector<T> training; // moved and scaled like symbols.points
    bool adapt_after_training;
    bool remove_impulses;
    bool frozen = false;
};

/// The figures of the last symbols that a model was good for.
struct receiver_readings {
    double mer = 0;       // dB
    double frequency = 0; // radians a symbol
    double impulse_rate = 0;
    std::uint64_t losses = 0;
    bool ever_locked = false; // until then, a model that is only followed gives the figures
};

/// Runs acquisition, tracking and pass-through in turn, once a block of input.
///
/// The tracker works on the newest input and queues its outputs. When acquisition finds a model,
/// the tracker goes back to the oldest output still queued, so a burst is right from its start.
template <class T>
class receiver {
public:
    /// Symbols of latency that acquisition can use.
    static constexpr int look_ahead = 7 * block_symbols;
    static int delay(const tap_layout& layout) { return look_ahead + layout.lead(); }

    receiver(const array_ops<T>& ops, const receiver_settings<T>& settings);

    /// The input symbol whose output take() gives next.
    symbol_index oldest() const { return d_input.head() - d_delay; }
    /// Symbols that take() accepts before the next block is complete.
    int room() const { return block_symbols - int(d_input.head() % block_symbols); }
    /// Takes up to room() symbols and gives as many outputs. Returns the erased samples.
    int take(const T* in, int count, T* out, float* reliability, origin* origins);

    /// Writes the outputs that are still to come if the stream ends after `count` more samples,
    /// too few to complete a symbol. Returns how many: delay(), and one more if count > 0.
    int peek(const T* in, int count, T* out, float* reliability, origin* origins);
    /// Whether any input has been taken.
    bool streaming() const { return d_input.head() > 0; }
    /// Starts from the taps and readings that `earlier` had at the end of its stream.
    void inherit(const receiver& earlier);

    /// Training begins on the symbol that holds this sample, counted from the next one taken.
    void expect_training(std::int64_t sample);
    /// Uses this model from the next output on.
    void impose(const model<T>& given);

    /// The model in use, unless it is only a guess and a better one is held.
    const model<T>& best_model() const {
        const bool trusted = d_monitor.certain() || taps_fixed() || !d_has_held;
        return d_tracking && trusted ? d_tracker.current() : d_held;
    }
    const receiver_readings& readings() const { return d_readings; }

private:
    bool taps_fixed() const {
        return d_settings.frozen || (d_trained && !d_settings.adapt_after_training);
    }

    void next_block();
    void track();
    void record(const typename tracker<T>::report& block);
    void use_outputs(symbol_index first);
    void lose();
    void search();
    finding<T> carrier_only(const finding<T>& found) const;

    void train(bool ended = false);
    void follow(const finding<T>& found, symbol_index first, bool from_start);
    void pass_uncovered();
    void track_to_end(symbol_index end, T* out, float* reliability, origin* origins) const;

    const array_ops<T>& d_ops;
    const receiver_settings<T>& d_settings;
    int d_delay;
    window_fit<T> d_fit;
    acquisition<T> d_acquisition;
    trainer<T> d_trainer;
    history<T> d_input;
    tracker<T> d_tracker;
    lock_monitor d_monitor;
    pass_through<T> d_pass;
    output_queue<T> d_queue;
    receiver_readings d_readings;

    model<T> d_held; // the last model that was locked
    bool d_has_held = false;
    bool d_tracking = false;
    bool d_trained = false;
    bool d_in_use = false;       // the tracker's outputs are going to the queue
    symbol_index d_settled = 0;  // outputs before this are good, and stay
    symbol_index d_onset = 0;    // the input changed here
    symbol_index d_expected = 0; // the model in use has shown an open eye by here
    symbol_index d_last_signal = std::numeric_limits<int>::min(); // the end of the last good block
    std::int64_t d_good_blocks = 0;                               // that the readings average
    std::int64_t d_followed_blocks = 0; // good ones since this model began, without a lock

    std::vector<T> d_block;
};

} // namespace gr::correntropy::dsp
