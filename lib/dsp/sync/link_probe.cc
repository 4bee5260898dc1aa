// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/link_probe.h"

namespace gr::correntropy::dsp {
namespace {

// The matched pulse's own tails, in symbols.
constexpr int pulse_reach = 8;
// The pause between measurements grows by this step while the clock is steady.
constexpr int pause_step = 512;
constexpr int longest_pause = 4096;
constexpr double steady_lateness = 0.02;
// A pause ends early if the detector's carrier moves by this much, in cycles a symbol.
constexpr double steady_offset = 2e-3;
// Of a measured frequency: a phase that walks by 0.03 radians a symbol moves it this far.
constexpr double frequency_doubt = 2e-4;
// There is no pause unless one measurement gives the timing this well, in symbols.
constexpr double sure_lateness = 0.005;
// Unsure decisions side with the equalizer, and show only about their efficiency's share of an
// error. It is made up for only this far, since in time the equalizer moves and they show all of
// it.
constexpr double least_share = 0.6;
constexpr double least_teaching_share = 0.7;

int record_length(const equalizer_plan& plan) {
    return (plan.readings.efficiency < equalizer_plan::sure_efficiency ? 1024 : 512) +
           256 * (plan.channel_reach / 16);
}

} // namespace

link_probe::link_probe(const resampler& matched, const equalizer_plan& plan)
    : d_input(&matched.input()), d_rolloff(plan.rolloff),
      d_fit(std::max(plan.channel_reach, pulse_reach), record_length(plan)), d_tones(matched) {}

void link_probe::restart() {
    d_fit.forget();
    d_tones.restart();
    d_record.samples.clear();
    d_first = 0;
    d_pause = 0;
}

std::optional<std::int64_t> link_probe::first_needed() const {
    return recorded() == 0 ? std::nullopt : std::optional(d_first);
}

void link_probe::record(const symbol_run& run, const cfloat* y, int symbols,
                        const oscillator& carrier) {
    const int count = std::min(symbols, d_fit.symbols() - recorded());
    if (run.first < d_first || count == 0) {
        return;
    }
    if (recorded() == 0) {
        d_first = run.first;
        d_record.start = run.start;
        d_record.step = run.period / 2;
        d_carrier = carrier;
        d_time_sum = 0;
    }
    d_record.samples.insert(d_record.samples.end(), y, y + 2 * count);
    d_time_sum += count * (run.start + run.period * (count - 1) / 2);
}

void link_probe::update(const symbol_detector& detector, double offset, link_trends& trends,
                        tuning& tuned) {
    const int count = recorded();
    if (count == 0 && std::abs(offset - d_offset) > steady_offset) {
        d_first = detector.fed();
    }
    if (count < d_fit.symbols() || detector.outputs().end() < d_first + count) {
        return;
    }
    const bool locked = detector.outputs().first_unlocked(d_first) >= d_first + count;
    const auto found =
        locked ? d_fit.measure(d_record.samples, detector.decisions(d_first, count), offset)
               : std::nullopt;
    bool steady = false;
    if (found) {
        if (found->is_first) {
            trends.clock.forget_value();
        }
        const double time = d_time_sum / count;
        const double share = std::max(detector.engine_readings().efficiency, least_share);
        const double variance = found->lateness_variance / power(share);
        const bool on_time = trends.clock.observe(double(d_first) + (count - 1) / 2.0,
                                                  time - found->lateness / share, variance);
        const double frequency =
            d_carrier.frequency_at(time) + found->frequency / (2 * d_record.step);
        const bool in_tune = trends.carrier.observe(time, frequency, power(frequency_doubt));
        d_tones.update({d_fit.leftover(), d_record.time(d_fit.margin()), d_record.step}, d_carrier,
                       tuned);
        spark_feedback* const sparks = d_input->sparks();
        // Unsure decisions would side with the shape as it is.
        const bool teaches = sparks != nullptr && share >= least_teaching_share;
        if (teaches) {
            sparks->learn_from(
                {{d_fit.leftover(true), d_record.time(d_fit.margin()), d_record.step},
                 d_carrier,
                 d_rolloff});
        }
        steady = !(teaches && sparks->wants_decisions()) && !found->is_first && on_time &&
                 in_tune && tuned.tones.empty() && std::abs(found->lateness) < steady_lateness &&
                 variance < power(sure_lateness);
    }
    d_offset = offset;
    d_pause = steady ? std::min(d_pause + pause_step, longest_pause) : 0;
    d_first = detector.fed() + d_pause;
    d_record.samples.clear();
}

} // namespace gr::correntropy::dsp
