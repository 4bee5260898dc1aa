// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detect/soft_bits.h"
#include "dsp/receiver/receiver.h"

#include <string>

namespace gr::correntropy::dsp {

/// The scheduler-free auto_equalizer: checks arguments, and speaks the user's units.
template <class T>
class auto_kernel {
public:
    static constexpr int max_taps = 1024;
    static constexpr int max_sps = 64;

    /// The output item at which the lock was won or lost.
    struct lock_change {
        std::size_t item;
        bool locked;
    };

    /// Where outputs go: from index `next` on. All but `symbols` may be null.
    struct destination {
        T* symbols;
        float* reliability;
        std::vector<lock_change>* changes;
        std::size_t next;
        float* bits = nullptr;     // bits_per_symbol() for each symbol
        float* variance = nullptr; // as demapper takes it
    };

    /// A signal that another kernel locked on. Its symbols are the taps' output plus `bias`, with
    /// no carrier left.
    struct known_signal {
        std::vector<T> taps;
        T bias;
        symbol_index first; // counted from the stream's start
        symbol_index end;   // of the symbols that the taps were fitted to
        receiver_readings readings;
        /// To the input as it is, at any phase, if sequences are to be detected.
        std::optional<channel_model<T>> channel;
    };

    static receiver_settings<T> checked_settings(const std::vector<cfloat>& points, int num_taps,
                                                 int sps, bool remove_impulses,
                                                 const std::vector<T>& training,
                                                 bool adapt_after_training);

    explicit auto_kernel(receiver_settings<T> settings);
    auto_kernel(const auto_kernel&) = delete;
    auto_kernel& operator=(const auto_kernel&) = delete;

    /// Takes `count` samples, and returns how many symbols they completed.
    std::size_t process(const T* in, std::size_t count, destination to);
    /// Marks a sample, counted from the next one processed, as the start of the training sequence.
    void start_training(std::int64_t sample);
    /// Writes the outputs that are still to come if the stream ends after `count` more samples,
    /// too few to complete a symbol, and returns how many there are. The stream may go on.
    std::size_t peek(const T* in, int count, destination to);
    /// Lets go of the input held. The taps and readings stay.
    void end_stream();
    /// Whether there is input that no end_stream() has followed.
    bool streaming() const { return d_receiver->streaming() || !d_unfinished.empty(); }

    std::vector<T> taps() const;
    /// From the symbols to the input, with the main path's symbol in the middle. Empty before a
    /// lock.
    std::vector<T> channel() const;
    /// Taps that were fitted to many symbols are slow to be changed.
    void set_taps(const std::vector<T>& taps, int fitted_symbols = 0);
    /// Before the stream begins.
    void expect(const known_signal& known);
    /// Before the stream begins: looks for a model that detects sequences in these samples, which
    /// the stream will start with. Returns whether there is one to expect.
    bool preview(const T* in, int symbols);
    void freeze(bool frozen) { d_settings.frozen = frozen; }
    bool frozen() const { return d_settings.frozen; }
    void set_remove_impulses(bool remove) { d_settings.remove_impulses = remove; }
    bool remove_impulses() const { return d_settings.remove_impulses; }
    void reset();

    int delay() const { return receiver<T>::delay(d_settings.link.layout); }
    bool locked() const { return d_locked; }
    std::optional<std::int64_t> first_lock() const { return d_first_lock; }
    const receiver_readings& readings() const { return d_receiver->readings(); }
    double mer() const { return d_receiver->readings().mer; }
    double frequency_offset() const { return d_receiver->readings().frequency / (2 * M_PI); }
    double impulse_rate() const { return d_receiver->readings().impulse_rate; }
    std::uint64_t erased_samples() const { return d_erased; }
    /// How often the output's lock has ended.
    std::uint64_t restarts() const { return d_lock_losses; }
    /// The likely reason why there has been no lock; empty once there has been one.
    std::string diagnosis() const {
        return d_first_lock ? "" : explain(d_receiver->readings().found);
    }
    int bits_per_symbol() const { return d_demapper.width(); }
    /// What a demapper needs to know of the outputs now leaving.
    bit_model bits_model() const;

private:
    link_model<T> model_with(const std::vector<T>& taps) const;
    void take_symbols(const T* in, std::size_t count, destination& to);
    output_rows<T> rows_for(const destination& to);
    void deliver(symbol_index first, int count, const bit_model& model, const destination& to);
    void announce(symbol_index first, const origin* origins, int count, const destination& to);

    receiver_settings<T> d_settings;
    std::unique_ptr<receiver<T>> d_receiver;
    demapper<T> d_demapper;
    // For the outputs of one take() or peek()
    std::vector<float> d_reliability, d_variance;
    std::vector<origin> d_origins;
    std::vector<T> d_unfinished; // the samples of a symbol that is not yet complete

    std::uint64_t d_erased = 0;
    std::uint64_t d_lock_losses = 0;
    bool d_locked = false;            // as `changes` last told
    symbol_index d_announced_end = 0; // outputs before this have been told of
    std::optional<std::int64_t> d_first_lock;
};

} // namespace gr::correntropy::dsp
