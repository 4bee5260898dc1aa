// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/symbol_sampler.h"

#include "dsp/sync/splicer.h"

namespace gr::correntropy::dsp {
namespace {

// A correction of the timing is spread over this many symbols.
constexpr double slew_symbols = 512;
// A correction of the carrier takes this many symbols at least, and adds no more sweep than this
// and a quarter of the signal's own, so that neither the detector's taps nor its phase are upset.
constexpr double retuning_symbols = 2048;
constexpr double gentle_sweep = 1e-6;
// So small an error is left to the detector, since any steering disturbs a weak signal's phase.
constexpr double harmless_offset = 1e-3;
// Variances gained in one symbol. The period walks by 1 ppm in 10,000 symbols, and the sweep by a
// ten-thousandth of the fastest.
constexpr double period_wander = 1e-16;
constexpr double sweep_wander = 1e-20;

trend_tracker clock_trend(const symbol_run& from, double period_doubt) {
    return {double(from.first), from.start, from.period, period_doubt, period_wander};
}

trend_tracker carrier_trend(const oscillator& from, double sweep_doubt) {
    return {from.epoch, from.frequency, from.sweep, sweep_doubt, sweep_wander};
}

} // namespace

symbol_sampler::symbol_sampler(const beam_list& beams, const signal_format& format,
                               symbol_detector& detector, double frequency)
    : d_beams(beams), d_input(*beams.front()), d_rows(beams, {0}, format, format.rolloff, 0),
      d_format(format), d_detector(detector), d_tuned{{0, 0, frequency}, {}, {}},
      d_trends{clock_trend({}, signal_format::widest_clock_error),
               carrier_trend(d_tuned.carrier, signal_format::fastest_sweep)},
      d_probe(std::in_place, d_rows.lead(), equalizer_plan{}) {}

double symbol_sampler::time_of(std::int64_t symbol) const {
    const auto holds = [symbol](const symbol_run& run) { return run.first <= symbol; };
    return std::find_if(d_runs.rbegin(), d_runs.rend() - 1, holds)->time_of(symbol);
}

std::int64_t symbol_sampler::symbol_at(double time) const {
    const auto holds = [time](const symbol_run& run) { return run.start - run.period / 2 <= time; };
    const symbol_run& run = *std::find_if(d_runs.rbegin(), d_runs.rend() - 1, holds);
    return run.first + std::llround((time - run.start) / run.period);
}

int symbol_sampler::available(bool ended) const {
    const symbol_run& next = d_runs.back();
    const double ahead = (d_input.head() - next.start) / next.period;
    if (ended) {
        return int(std::clamp(std::ceil(ahead - 0.5), 0.0, double(run_symbols)));
    }
    return ahead > run_symbols + d_rows.lead().reach() + 1 ? run_symbols : 0;
}

double symbol_sampler::offset() const {
    return d_rows.frequency() + d_detector.readings().frequency_offset;
}

void symbol_sampler::steer_carrier(double time) {
    oscillator& carrier = d_tuned.carrier = d_tuned.carrier.at(time);
    const double error = d_trends.carrier.at(time) - carrier.frequency;
    const double excess = error - std::clamp(error, -harmless_offset, harmless_offset);
    d_sweep = excess != 0 ? d_trends.carrier.slope() : d_sweep;
    const double limit = gentle_sweep + std::abs(d_sweep) / 4;
    carrier.sweep = d_sweep + std::clamp(excess / retuning_symbols, -limit, limit);
}

void symbol_sampler::pass_on_blemishes(const symbol_run& run, int symbols) {
    const double end = run.time_of(run.first + symbols);
    if (spark_feedback* const sparks = d_input.sparks()) {
        sparks->hold_until(end + d_rows.lead().reach());
    }
    for (blemish left : d_input.blemishes({run.start, end + splicer::margin})) {
        left.time = double(run.first) + (left.time - run.start) / run.period;
        d_detector.expect_blemish(left);
    }
}

void symbol_sampler::feed(int symbols) {
    const symbol_run run = d_runs.back();
    if (d_format.has_carrier) {
        steer_carrier(run.start);
    }
    // Several beams null a tone between them.
    const tuning tuned = d_rows.several() ? tuning{d_tuned.carrier, {}, {}} : d_tuned;
    d_probe->record(run, d_rows.sample(tuned, run.start, run.period, symbols).data(), symbols,
                    d_tuned.carrier);
    const double idle = std::clamp(d_signal_start - run.start, 0.0, double(symbols));
    pass_on_blemishes(run, symbols);
    d_detector.feed(d_rows.unkeyed(run.first, int(idle)).data(), symbols);
    d_detector_is_fresh = false;
    d_probe->update(d_detector, offset(), d_trends, d_tuned);
    if (d_rows.several()) {
        d_tuned = tuned;
    }

    const std::int64_t next = run.first + symbols;
    const double start = run.time_of(next);
    const double period = (d_trends.clock.at(double(next) + slew_symbols) - start) / slew_symbols;
    const double limit = 2 * signal_format::widest_clock_error;
    d_runs.push_back({next, start, std::clamp(period, 1 - limit, 1 + limit)});
}

bool symbol_sampler::agrees_with(const survey& found) const {
    // A staggered signal needs its carrier's phase too, which only a restart sets.
    if (d_format.staggered() ||
        (found.tuned.tones.size() != d_tuned.tones.size() && !d_rows.several()) ||
        found.when.start > next_time()) {
        return false;
    }
    return found.same_signal(d_tuned.carrier, {next_time(), 0, 1 / period()});
}

/// Moves the next symbol to the nearest tick, so the count runs on.
void symbol_sampler::set_clock(const survey& found, const oscillator& clock) {
    symbol_run& next = d_runs.back();
    next.start = clock.tick_near(next.start);
    next.period = 1 / clock.frequency;
    // Twice the Cramer-Rao bound for a line of this strength.
    const double doubt = 2 * std::sqrt(6 / found.strength) / (two_pi * found.when.length());
    d_trends.clock = clock_trend(next, doubt);
}

void symbol_sampler::adjust(const survey& found) {
    set_clock(found, found.clock);
    d_tuned.dc = found.tuned.dc;
    d_tuned.tones = found.tuned.tones;
    d_probe->restart();
}

void symbol_sampler::begin_run(const symbol_run& run) {
    while (!d_runs.empty() && d_runs.back().first >= run.first) {
        d_runs.pop_back();
    }
    d_runs.push_back(run);
}

void symbol_sampler::jump(std::int64_t symbol, double time, double period, double frequency) {
    begin_run({symbol, time, period});
    d_trends.clock = clock_trend(d_runs.back(), signal_format::widest_clock_error);
    rest_at(frequency);
    d_probe->restart();
    if (!std::exchange(d_detector_is_fresh, true)) {
        if (d_rows.several()) {
            d_rows = {d_beams, {0}, d_format, d_format.rolloff, 0};
            d_probe.emplace(d_rows.lead(), equalizer_plan{});
        }
        d_detector.restart(symbol, {});
    }
}

void symbol_sampler::restart(const survey& found, equalizer_plan plan, std::int64_t symbol) {
    const double time = time_of(symbol);
    begin_run({symbol, time});
    d_detector_is_fresh = false;
    d_tuned = found.tuned;
    d_sweep = d_tuned.carrier.sweep;
    d_signal_start = found.when.start;
    oscillator clock = found.clock;
    if (d_format.staggered()) {
        // Half a symbol and a quarter turn away is the same signal. The nearer keeps the pairing.
        if (std::abs(wrapped(clock.phase_at(time))) > 0.25) {
            clock.phase += 0.5;
            d_tuned.carrier.phase += 0.25;
        }
    }
    set_clock(found, clock);
    // A line that holds over the window bends by less than a cycle in it.
    d_trends.carrier =
        carrier_trend(d_tuned.carrier, found.exact_carrier ? 1 / power(found.when.length())
                                                           : signal_format::fastest_sweep);
    d_rows = {d_beams, plan.beams, d_format, plan.rolloff, found.line_snr()};
    d_probe.emplace(d_rows.lead(), plan);
    // The rehearsal counted its symbols, and so their turns, from the first tick.
    const std::int64_t first = symbol_at(found.clock.tick_near(found.when.start));
    const auto placed = [&](equalizer_plan given) {
        for (cfloat& tap : given.taps) {
            tap *= phasor(d_format.turn() * double(first % 8));
        }
        given.first = std::max(first, symbol);
        return given;
    };
    plan = placed(plan);
    if (plan.second) {
        plan.second = std::make_shared<equalizer_plan>(placed(*plan.second));
    }
    d_detector.restart(symbol, plan);
}

void symbol_sampler::rest_at(double frequency) {
    d_tuned.carrier = {next_time(), d_tuned.carrier.phase_at(next_time()), frequency};
    d_sweep = 0;
    d_trends.carrier = carrier_trend(d_tuned.carrier, signal_format::fastest_sweep);
    if (!d_tuned.tones.empty()) {
        d_tuned.tones.clear();
        d_probe->restart();
    }
}

void symbol_sampler::release(std::int64_t symbol) {
    while (d_runs.size() > 1 && d_runs[1].first <= symbol) {
        d_runs.pop_front();
    }
    d_detector.release(std::min(symbol, d_probe->first_needed().value_or(symbol)));
}

} // namespace gr::correntropy::dsp
