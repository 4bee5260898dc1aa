// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/tuner.h"
#include "dsp/sync/synchronizer.h"

namespace gr::correntropy::dsp {

/// What auto_receiver is told. The rates and the frequency are in any one unit.
struct radio_settings {
    signal_format format;
    double sample_rate = 1;
    double symbol_rate = 1;
    double frequency = 0;
    bool remove_impulses = true;
    signal frame = {}; // NaN for each unknown symbol
    int antennas = 1;
    int streams = 1;
};

/// The scheduler-free auto_receiver for samples of type T: checks arguments, speaks the user's
/// units, and starts each stream.
template <class T>
class receiver_kernel {
public:
    static constexpr double max_sps = 10'000;
    static constexpr int max_antennas = 8;

    explicit receiver_kernel(radio_settings settings);
    receiver_kernel(const receiver_kernel&) = delete;
    receiver_kernel& operator=(const receiver_kernel&) = delete;

    /// Takes `count` samples of each antenna, and appends the outputs that they complete. A
    /// packet's place is its item in `out`.
    void process(const std::vector<const T*>& in, std::size_t count, output_items& out);
    /// Ends the stream, and appends the rest. The taps and readings stay.
    void flush(output_items& out);
    /// Asks for a `mark` event on the symbol at this sample, counted from the next one processed.
    /// Marks are given in order.
    void mark(std::size_t sample);
    /// Forgets the stream and all that was learned. Settings stay.
    void reset();

    /// It takes effect with the next sample.
    void set_frequency(double frequency);
    void set_remove_impulses(bool remove);
    const radio_settings& settings() const { return d_settings; }

    /// The most outputs by which it lags its input: while locked, and ever.
    int delay() const;
    int longest_delay() const;

    bool locked() const { return d_locked; }
    std::optional<std::int64_t> first_lock() const { return d_first_lock; }
    std::uint64_t locked_symbols() const { return d_locked_items; }
    std::uint64_t restarts() const { return d_losses; }
    std::uint64_t erased_samples() const;
    std::string diagnosis() const { return d_first_lock ? "" : d_readings.diagnosis; }
    double mer() const { return d_readings.equalizer.mer; }
    double snr() const {
        return d_readings.snr.value_or(
            d_readings.equalizer.sequences ? mer() : snr_behind(mer(), d_readings.response));
    }
    double impulse_rate() const { return d_readings.equalizer.impulse_rate; }
    double carrier_frequency() const { return d_readings.frequency * unit(); }
    double clock_error() const { return d_readings.clock_error; }
    /// In dB.
    std::vector<double> input_snrs() const;
    const signal& channel() const { return d_readings.response; }

private:
    struct stream {
        stream(receiver_kernel& owner, double frequency);

        std::deque<tuner<T>> fronts;
        beamformer array;
        synchronizer back;
        std::int64_t samples = 0;
    };

    /// The front end's symbol rate, which for MSK is half the user's.
    double unit() const { return d_settings.symbol_rate / d_detector->items_a_symbol(); }
    double sps() const { return d_settings.sample_rate / unit(); }
    void begin_stream();
    void prepare(output_items& out) const;
    void count_outputs(output_items& out, std::size_t first_item, std::size_t first_event);

    radio_settings d_settings;
    std::optional<frame_layout> d_layout;
    std::unique_ptr<symbol_detector> d_detector;
    link_readings d_readings;
    std::unique_ptr<stream> d_stream;
    bool d_retune = false;
    std::deque<std::int64_t> d_marks; // samples, counted as d_samples

    std::int64_t d_samples = 0;
    std::int64_t d_items = 0;
    bool d_locked = false;
    std::optional<std::int64_t> d_first_lock;
    std::uint64_t d_locked_items = 0;
    std::uint64_t d_losses = 0;
    std::uint64_t d_erased = 0;
};

} // namespace gr::correntropy::dsp
