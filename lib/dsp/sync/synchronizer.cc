// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/synchronizer.h"

#include "dsp/sync/beam_rehearsal.h"

namespace gr::correntropy::dsp {
namespace {

// A lost signal is expected where it was heading for this many symbols.
constexpr double holdover = 2 * synchronizer::longest_hold;
// The tuner's band leaves this much room round the carriers that are searched.
constexpr double centre_slack = 0.05;
// Samples before the first unsettled symbol that filters and the search for tones may read.
constexpr double history = 64;
// Known symbols that fit a usual channel to a tenth of a decibel.
constexpr double ample_symbols = 800;
constexpr double trusted_window = 1024;
// The engine needs this many symbols to lock.
constexpr double shortest_burst = 128;
constexpr float drowned_reliability = 0.2F;
// A second stream that was not found is looked for again after this many symbols.
constexpr double second_try = 8192;

} // namespace

synchronizer::synchronizer(beamformer& array, int streams, const signal_format& format,
                           const frame_layout* frame, symbol_detector& detector, double frequency,
                           link_readings& readings, bool was_locked)
    : d_array(array), d_input(*array.beams().front()), d_streams(streams), d_format(format),
      d_detector(detector), d_readings(readings),
      d_scouts(array.beams(), format, detector.symmetry(), detector.spacing()), d_retries(format),
      d_meter(array, format.rolloff), d_sampler(array.beams(), format, detector, frequency),
      d_outlet(*this, detector, was_locked), d_layout(frame), d_frequency(frequency),
      d_centre(frequency) {
    if (frame != nullptr) {
        d_frames.emplace(array.beams(), static_cast<const blind_stream&>(*this), *frame, format,
                         false, fade_follower::patience);
    }
    detector.begin_stream();
    d_scouts.restart(0, frequency);
}

void synchronizer::aim_again() {
    const bool idle = d_state == state::searching && !(d_frames && d_frames->busy());
    if (idle && d_array.aim_again()) {
        const double time = d_sampler.time_of(d_settled);
        d_scouts.restart(time, d_centre);
        d_scouts.stay_awake();
        if (d_frames) {
            d_frames->look_again(time);
        }
        d_plan_is_stale = true;
    }
}

void synchronizer::advance(output_items& out) {
    d_array.set_centre(d_centre);
    d_array.advance(false);
    aim_again();
    while (step(false, out)) {
    }
    deliver(out);
}

void synchronizer::finish(output_items& out) {
    const std::size_t first_item = out.values.size();
    d_array.advance(true);
    while (step(true, out)) {
    }
    d_settled = d_detector.outputs().end();
    while (d_frames && d_frames->step(true, true)) {
    }
    deliver(out);
    d_outlet.pass(d_settled, out);
    d_outlet.finish(first_item, out);
}

double synchronizer::frame_delay() const { return d_frames ? d_frames->longest_wait() : 0; }

/// False when there is nothing more to do with this input.
bool synchronizer::step(bool ended, output_items& out) {
    if (d_state == state::fading) {
        return step_fading(ended, out);
    }
    return (d_frames && step_frames(ended, out)) || step_detector(ended, out);
}

bool synchronizer::step_frames(bool ended, output_items& out) {
    d_frames->set_centre(d_centre);
    const found_frame* const frame = d_frames->impatient();
    if (frame == nullptr) {
        const bool worked = d_frames->step(ended, false);
        deliver(out);
        return worked;
    }
    // Something else may come before the frame.
    const double start = frame->when.start;
    if (start - d_sampler.time_of(d_settled) > shortest_burst) {
        if (const auto seen = d_scouts.next(start, true); seen && seen->when.middle() < start) {
            adopt(*seen);
            return true;
        }
    }
    d_frames->spot_all();
    pass_over(*frame);
    d_frames->spot_all();
    deliver(out);
    return true;
}

bool synchronizer::step_fading(bool ended, output_items& out) {
    const std::optional<found_frame> stretch = d_fades->next(ended);
    if (stretch) {
        pass_over(*stretch);
        put(*stretch, out);
        deliver(out);
    }
    if (d_fades->over()) {
        d_state = state::searching;
    }
    return stretch || d_fades->over();
}

/// Settles the detector's outputs before the frame as they are, and moves it to the frame's end.
void synchronizer::pass_over(const found_frame& frame) {
    if (d_sampler.time_of(d_settled) > frame.when.end - 0.5) {
        return;
    }
    const std::int64_t end =
        frame.follows ? d_settled : std::max(d_sampler.symbol_at(frame.when.start), d_settled);
    if (d_detector.outputs().end() < end && !d_drained) {
        while (d_detector.fed() < end) {
            d_sampler.feed(
                int(std::min<std::int64_t>(end - d_detector.fed(), symbol_sampler::run_symbols)));
        }
        d_detector.drain();
    }
    d_detector.unlock_from(d_settled);
    d_settled = std::min(end, d_detector.outputs().end());
    d_sampler.jump(d_settled, frame.when.end, 1 / (1 + frame.clock_error), frame.frequency);
    d_drained = false;
    d_scouts.restart(frame.when.end, d_centre);
    d_scouts.stay_awake();
}

bool synchronizer::step_detector(bool ended, output_items& out) {
    if (d_state == state::searching) {
        // Frames go first, since they are found sooner and with less work.
        const double head = std::min(d_input.head(), d_frames ? d_frames->horizon() : HUGE_VAL);
        if (const auto seen = d_scouts.next(head - (ended ? 0 : d_scouts->wide.reach()), ended)) {
            deliver(out); // while the detector still has their model
            adopt(*seen);
            return true;
        }
        if (!ended && head - d_sampler.time_of(d_settled) < longest_hold) {
            return false;
        }
    }
    if (const int symbols = d_sampler.available(ended); symbols > 0 && !d_drained) {
        d_sampler.feed(symbols);
    } else if (ended && !std::exchange(d_drained, true)) {
        d_detector.drain();
    } else {
        return false;
    }
    judge_outputs();
    return true;
}

/// The samples that a sighting may lie in.
interval synchronizer::unsettled() {
    return {d_sampler.time_of(d_settled),
            std::min(d_scouts.reporter().position() + history, d_input.head())};
}

survey synchronizer::surveyed(const sighting& seen) {
    survey found = d_scouts->measurer.measure(seen, unsettled(), d_sampler.tuned().dc);
    if (!d_format.staggered()) {
        // A signal at the nominal frequency keeps the input's rotation.
        found.tuned.carrier = found.tuned.carrier.at(found.when.middle());
        found.tuned.carrier.phase = wrapped(d_frequency * found.when.middle());
    }
    return found;
}

rehearsal synchronizer::rehearsed(survey& found) {
    rehearsal run = rehearse(found, d_scouts->matched, d_format, d_detector.remove_impulses());
    if (d_array.several()) {
        rehearse_beams(run, found, d_array.beams(), d_scouts->beam, d_format, d_streams);
    }
    return run;
}

/// Close bursts are sighted as one. If what locks is not the first of them, this goes back to that.
void synchronizer::prefer_earliest(survey& found, rehearsal& run) {
    while (run.locked->start - found.when.start > shortest_burst) {
        const auto seen = d_scouts->search.look_back({found.when.start, run.locked->start});
        if (!seen) {
            return;
        }
        survey earlier = surveyed(*seen);
        rehearsal earlier_run = rehearsed(earlier);
        if (!earlier_run.locked || earlier.same_signal(found.tuned.carrier, found.clock)) {
            return;
        }
        found = earlier;
        run = std::move(earlier_run);
    }
}

bool synchronizer::adopt_fading(const survey& found) {
    if (d_frames || d_streams > 1 || !d_format.has_carrier) {
        return false;
    }
    const excerpt y = found.filtered(d_scouts->matched, 2);
    if (!fade_follower::suits(y) ||
        !(d_fades ? *d_fades : d_fades.emplace(d_array.beams(), d_format))
             .start(found, y, d_scouts->beam)) {
        return false;
    }
    d_state = state::fading;
    return true;
}

void synchronizer::adopt(const sighting& seen) {
    if (const auto known = d_retries.stand_in(seen, unsettled(), d_scouts->matched)) {
        take_up(known->found, known->plan, false);
        return;
    }
    survey found = surveyed(seen);
    if (adopt_fading(found)) {
        d_retries.succeeded();
        return;
    }
    rehearsal run = rehearsed(found);
    if (!run.diagnosis.empty() && found.strength > d_readings.diagnosed_strength) {
        d_readings.diagnosis = run.diagnosis;
        d_readings.diagnosed_strength = found.strength;
    }
    const double worth = run.locked ? run.locked->length() * run.plan.readings.efficiency : 0;
    if (worth < ample_symbols && d_scouts.reporter().wait_for_more()) {
        return;
    }
    if (run.locked) {
        prefer_earliest(found, run);
        d_scouts.reporter().succeeded();
        d_retries.succeeded();
    } else {
        d_retries.failed({found, run.plan}, unsettled(), d_scouts->matched);
    }
    take_up(found, run.plan, run.locked.has_value());
}

/// Feeds the detector this signal from the first unsettled symbol. `locked` if its rehearsal was.
void synchronizer::take_up(const survey& found, const equalizer_plan& plan, bool locked) {
    const bool relocked = d_detector.outputs().first_locked(d_settled) < d_detector.outputs().end();
    // A signal that is back after a gap goes on as it was, and so keeps its rotation.
    const bool same_beams = !std::exchange(d_plan_is_stale, false) && !plan.second &&
                            (!locked || plan.beams == d_plan.beams);
    if (same_beams && !d_drained && d_detector.fed() > d_settled && d_sampler.agrees_with(found) &&
        (!locked || relocked || plan.resembles(d_plan))) {
        d_sampler.adjust(found);
    } else {
        d_plan = plan;
        d_sampler.restart(found, d_plan, d_settled);
        d_outlet.announce_again();
    }
    // A short window gives the clock well enough for about as long again.
    const bool is_short = found.when.length() < trusted_window;
    d_trusted_end = is_short ? found.when.end + found.when.length() + shortest_burst : HUGE_VAL;
    if (d_streams > 1 && !d_plan.second) {
        d_trusted_end = std::min(d_trusted_end, found.when.end + second_try);
    }
    d_drained = false;
    d_state = locked ? state::following : state::trying;
    d_last_heard = found.when.end;
    d_surveyed_end = std::max(found.when.end, d_sampler.time_of(d_settled) + history);
}

/// Settles the new outputs that can be, and changes state if their lock has.
void synchronizer::judge_outputs() {
    const symbol_queue& outputs = d_detector.outputs();
    const std::int64_t window_end =
        std::clamp(d_sampler.symbol_at(d_surveyed_end), d_settled, outputs.end());
    switch (d_state) {
    case state::searching:
        // This was held for too long with no sign of a symbol clock, so only a plain lock counts.
        if (d_detector.engine_readings().efficiency < equalizer_plan::sure_efficiency) {
            d_detector.unlock_from(d_settled);
        }
        if (outputs.first_locked(std::exchange(d_settled, outputs.end())) < outputs.end()) {
            note_lock();
        }
        keep_searching();
        return;
    case state::following:
        // The engine waits for a jammer to pass, but new beams can null it.
        if (d_array.several() && outputs.mean_reliability(d_settled) < drowned_reliability &&
            d_surveyed_end == 0) {
            d_detector.unlock_from(d_settled);
        }
        d_settled = std::min(outputs.first_locked(d_settled), std::max(window_end, d_settled));
        if (const std::int64_t end = outputs.first_unlocked(d_settled); end > d_settled) {
            d_settled = d_sampler.time_of(end) < d_trusted_end
                            ? end
                            : std::max(d_settled, d_sampler.symbol_at(d_trusted_end));
            d_surveyed_end = 0;
            note_lock();
        }
        break;
    case state::trying:
        if (outputs.first_locked(std::exchange(d_settled, window_end)) < window_end) {
            note_lock();
        }
        break;
    case state::fading:
        break;
    }
    if (d_settled < outputs.end()) {
        d_state = state::searching;
        d_sampler.hold();
        d_scouts.restart(d_sampler.time_of(d_settled), d_centre);
    }
}

void synchronizer::keep_searching() {
    const double time = d_sampler.time_of(d_settled);
    d_scouts.release(time);
    if (time > d_last_heard + holdover) {
        d_centre = d_frequency;
        d_sampler.rest_at(d_frequency);
    }
    if (std::abs(d_scouts->search.centre() - d_centre) > centre_slack) {
        d_scouts.restart(time, d_centre);
    }
}

void synchronizer::note_lock() {
    const double time = d_sampler.time_of(d_settled);
    d_last_heard = time;
    d_retries.succeeded();
    d_scouts.stay_awake();
    d_readings.equalizer = d_detector.readings();
    d_readings.snr.reset();
    d_readings.frequency = d_sampler.frequency_at(time);
    d_readings.clock_error = 1 / d_sampler.period() - 1;
    const symbol_range fresh{std::max(d_outlet.position(), d_settled - input_meter::most_symbols),
                             d_settled};
    measure_inputs(outputs(), fresh, d_sampler.time_of(fresh.first), d_sampler.period());
    if (!d_sampler.response().empty()) {
        d_readings.response = d_sampler.response();
    }
    // The tuner works on the newest samples, so it goes where the carrier is by now.
    steer_tuner(d_sampler.frequency_at(d_input.head()));
}

void synchronizer::measure_inputs(const symbol_queue& symbols, symbol_range range, double start,
                                  double period) {
    if (d_meter.due(start) && range.size() >= input_meter::fewest_symbols &&
        symbols.width() == outputs().width() && symbols.first_unlocked(range.first) >= range.end) {
        d_meter.measure(
            {d_detector.decisions(symbols, range.first, range.size()), start, period / 2},
            d_readings.frequency);
        d_readings.input_snrs = d_meter.snrs();
    }
}

void synchronizer::steer_tuner(double carrier) {
    const double beyond = std::abs(carrier - d_frequency) - signal_format::widest_offset;
    const double wanted = beyond > 0 ? carrier : d_frequency;
    d_centre = std::abs(wanted - d_centre) > centre_slack ? wanted : d_centre;
}

bool synchronizer::follow_to(double frequency) {
    const double present = following() ? d_sampler.frequency_at(d_input.head()) : d_frequency;
    if (std::abs(frequency - present) > d_format.capture_range()) {
        return false;
    }
    d_frequency = frequency;
    if (!following()) {
        d_centre = frequency;
        keep_searching();
    }
    return true;
}

void synchronizer::put(const found_frame& frame, output_items& out) {
    d_outlet.put(frame, d_layout, out);
    d_last_heard = std::max(d_last_heard, frame.when.end);
    d_readings.equalizer.mer = frame.mer();
    d_readings.snr = frame.snr;
    d_readings.frequency = frame.frequency;
    d_readings.clock_error = frame.clock_error;
    measure_inputs(frame.symbols,
                   {0, std::min<symbol_index>(frame.symbols.end(), input_meter::most_symbols)},
                   frame.when.start, frame.period());
    if (!frame.response.empty()) {
        d_readings.response = frame.response;
        steer_tuner(frame.frequency);
    }
}

void synchronizer::deliver(output_items& out) {
    std::int64_t end = d_settled;
    double needed = d_state == state::fading ? d_fades->earliest_read() : HUGE_VAL;
    if (d_frames) {
        while (const std::optional<found_frame> frame = d_frames->next()) {
            put(*frame, out);
        }
        const double clear = d_frames->clear_until();
        end = clear < d_sampler.time_of(end) ? std::min(d_sampler.symbol_at(clear), end) : end;
        needed = d_frames->earliest_read();
    }
    d_outlet.pass(end, out);
    d_array.release(std::min(d_sampler.time_of(d_settled) - history, needed));
    d_sampler.release(std::min(d_outlet.position(), d_frames ? d_frames->first_unread() : end));
}

} // namespace gr::correntropy::dsp
