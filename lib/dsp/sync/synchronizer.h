// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/array/input_meter.h"
#include "dsp/frames/frame_finder.h"
#include "dsp/sync/fade_follower.h"
#include "dsp/sync/rehearsal.h"
#include "dsp/sync/retry_schedule.h"
#include "dsp/sync/scouts.h"
#include "dsp/sync/symbol_outlet.h"
#include "dsp/sync/symbol_sampler.h"

namespace gr::correntropy::dsp {

/// The figures of the last symbols that were locked, in nominal symbols.
struct link_readings {
    symbol_detector::figures equalizer;
    double frequency = 0;
    double clock_error = 0; // positive if the symbols come faster than nominal
    signal response = {};
    std::optional<double> snr = {};      // if a fit has measured it
    std::vector<double> input_snrs = {}; // with several antennas
    /// Why the strongest signal that was sighted did not lock.
    std::string diagnosis =
        "no signal with this symbol rate was found within half that rate of the frequency: check "
        "both rates and the frequency, and whether it is OQPSK or MSK";
    double diagnosed_strength = 0;
};

/// Runs one stream from the baseband to symbols: search, survey, sample, detect.
///
/// While the detector is locked, its outputs leave at once. From the first that is not, they are
/// held and the samples are searched. A signal that is found is fed again from there with its own
/// clock and carrier, so it is right from its start. Frames and fading signals have their paths
/// fitted instead, and the detector passes over them.
class synchronizer final : private blind_stream {
public:
    /// Unlocked symbols are held for this long at most.
    static constexpr int longest_hold = signal_search::longest_window;

    /// `frame` may be null. `was_locked` is the state of the last stream's last output.
    synchronizer(beamformer& array, int streams, const signal_format& format,
                 const frame_layout* frame, symbol_detector& detector, double frequency,
                 link_readings& readings, bool was_locked);

    /// Works through the new baseband, and appends what is final to `out`.
    void advance(output_items& out);
    /// The same when the stream has ended.
    void finish(output_items& out);

    /// The next `mark` event is to come on the symbol at this time.
    void mark(double time) { d_outlet.mark(time); }

    /// Where the tuner should be: at the nominal frequency, unless Doppler has led further out.
    double centre() const { return d_centre; }
    /// Moves the nominal frequency, if what is being received or searched is still within reach.
    bool follow_to(double frequency);
    /// The most symbols by which locked outputs lag the baseband.
    double delay() const {
        return d_detector.delay() + symbol_sampler::run_symbols + d_scouts->matched.reach() +
               d_array.latency() + 2 + frame_delay();
    }
    /// The same while it searches.
    double longest_delay() const {
        return (longest_hold + frame_delay()) * (1 + signal_format::widest_clock_error);
    }

private:
    enum class state {
        searching, // outputs are held
        trying,    // a sighting that no rehearsal bore out holds for its own window and no further
        following, // until the first unlocked output, once there has been a lock or the window ends
        fading,    // the fade follower has the signal
    };

    const symbol_queue& outputs() const override { return d_detector.outputs(); }
    std::int64_t settled() const override { return d_settled; }
    bool following() const override { return d_state != state::searching; }
    double time_of(std::int64_t symbol) const override { return d_sampler.time_of(symbol); }
    std::int64_t symbol_at(double time) const override { return d_sampler.symbol_at(time); }
    double frequency_at(double time) const override { return d_sampler.frequency_at(time); }

    double frame_delay() const;
    bool step(bool ended, output_items& out);
    bool step_frames(bool ended, output_items& out);
    bool step_fading(bool ended, output_items& out);
    bool step_detector(bool ended, output_items& out);
    bool adopt_fading(const survey& found);
    void pass_over(const found_frame& frame);
    void put(const found_frame& frame, output_items& out);
    void steer_tuner(double carrier);
    interval unsettled();
    survey surveyed(const sighting& seen);
    void prefer_earliest(survey& found, rehearsal& run);
    void adopt(const sighting& seen);
    void take_up(const survey& found, const equalizer_plan& plan, bool locked);
    void judge_outputs();
    void keep_searching();
    void note_lock();
    void measure_inputs(const symbol_queue& symbols, symbol_range range, double start,
                        double period);
    void aim_again();
    rehearsal rehearsed(survey& found);
    void deliver(output_items& out);

    beamformer& d_array;
    const baseband& d_input; // the first beam
    int d_streams;
    const signal_format& d_format;
    symbol_detector& d_detector;
    link_readings& d_readings;
    scouts d_scouts;
    retry_schedule d_retries;
    input_meter d_meter;
    symbol_sampler d_sampler;
    symbol_outlet d_outlet;
    const frame_layout* d_layout;
    std::optional<frame_finder> d_frames;
    std::optional<fade_follower> d_fades; // made when first needed

    state d_state = state::searching;
    double d_frequency;
    double d_centre;
    double d_last_heard = 0;
    double d_surveyed_end = 0;       // until here, a signal that has not locked gets its chance
    double d_trusted_end = HUGE_VAL; // from here, even a locked signal is surveyed again
    equalizer_plan d_plan;
    bool d_plan_is_stale = false; // the beams have changed under it
    bool d_drained = false;
    std::int64_t d_settled = 0; // outputs before this are final
};

} // namespace gr::correntropy::dsp
