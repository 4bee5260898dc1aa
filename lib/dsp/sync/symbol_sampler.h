// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/survey/survey.h"
#include "dsp/sync/beam_rows.h"
#include "dsp/sync/link_probe.h"

namespace gr::correntropy::dsp {

/// Feeds the detector from the baseband, on the symbol clock and with carrier and tones taken out.
/// While the detector is locked, it keeps all three right. It owns the map from symbols to time.
class symbol_sampler {
public:
    static constexpr int run_symbols = 256;

    symbol_sampler(const beam_list& beams, const signal_format& format, symbol_detector& detector,
                   double frequency);

    double time_of(std::int64_t symbol) const;
    /// The symbol that is nearest to `time`.
    std::int64_t symbol_at(double time) const;
    /// When the next symbol to be fed lies.
    double next_time() const { return d_runs.back().start; }
    /// The symbols that can be fed now. Before the stream's end, that is a whole run or none.
    int available(bool ended) const;
    void feed(int symbols);

    /// Whether the survey finds what is already being fed, so that the detector can go on.
    bool agrees_with(const survey& found) const;
    /// Takes the survey's clock and tones for the symbols still to be fed.
    void adjust(const survey& found);
    /// Starts the detector afresh from `symbol`, on this signal.
    void restart(const survey& found, equalizer_plan plan, std::int64_t symbol);
    /// Starts the detector afresh from `symbol`, which is moved to this time.
    void jump(std::int64_t symbol, double time, double period, double frequency);
    /// Nothing has been heard for long: stop following what was last there.
    void rest_at(double frequency);
    /// The detector has lost its lock.
    void hold() { d_probe->restart(); }
    /// Nothing before `symbol` will be asked for again.
    void release(std::int64_t symbol);

    const tuning& tuned() const { return d_tuned; }
    /// The signal's carrier at `time`.
    double frequency_at(double time) const { return d_tuned.carrier.frequency_at(time) + offset(); }
    double period() const { return d_trends.clock.slope(); }
    const signal& response() const { return d_probe->response(); }

private:
    double offset() const;
    void steer_carrier(double time);
    void pass_on_blemishes(const symbol_run& run, int symbols);
    void begin_run(const symbol_run& run);
    void set_clock(const survey& found, const oscillator& clock);

    const beam_list& d_beams;
    const baseband& d_input; // the first
    beam_rows d_rows;
    const signal_format& d_format;
    symbol_detector& d_detector;

    tuning d_tuned;
    link_trends d_trends;
    double d_sweep = 0; // of the mixer, apart from corrections
    std::optional<link_probe> d_probe;
    double d_signal_start = 0;
    bool d_detector_is_fresh = false;            // since a jump
    std::deque<symbol_run> d_runs{symbol_run{}}; // the last is yet to be fed
};

} // namespace gr::correntropy::dsp
