// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/rehearsal.h"

#include "dsp/frontend/keying_remover.h"
#include "dsp/sync/channel_fit.h"
#include "dsp/sync/tone_tracker.h"
#include "dsp/sync/wiener_design.h"

namespace gr::correntropy::dsp {
namespace {

// The engine's blind search fits this reach, in its own symbols, and no more.
constexpr int longest_blind_reach = 23;
// Echoes that are too weak for the survey are looked for this far, in symbols.
constexpr int usual_channel_reach = 40;
// Symbols that the channel's fit needs for each symbol of its reach.
constexpr int symbols_a_reach = 12;
// Unsure decisions are worth only a share of as many known symbols, but no less than this.
constexpr double least_efficiency = 0.05;
// Three standard deviations, squared.
constexpr double significant_mean = 9;
// The taps' gain is matched over this many runs of symbols, and their phase in the first two.
constexpr int matched_runs = 16;
constexpr int run_symbols = 64;

signal about_mean(signal x, int step) {
    const auto mean = cfloat(sum_of(x) * double(step) / double(x.size()));
    for (std::size_t k = 0; k < x.size(); k += step) {
        x[k] -= mean;
    }
    return x;
}

/// One run of a scratch detector, and the longest stretch for which it was locked.
struct trial {
    std::unique_ptr<symbol_detector> detector;
    int first = 0;
    int count = 0;

    trial(const signal& y, const signal_format& format, equalizer_plan plan) {
        const double variance = 2 * excerpt{y}.mean_power() * double(y.size()); // of the sum
        plan.centred = power(sum_of(y)) < significant_mean * variance;
        detector = symbol_detector::make(format, plan);
        detector->feed(y.data(), int(y.size()) / 2);
        detector->drain();
        const symbol_queue& outputs = detector->outputs();
        for (int start = 0; start < outputs.end(); ++start) {
            const auto stop = int(outputs.first_unlocked(start));
            if (stop - start > count) {
                first = start;
                count = stop - start;
            }
            start = stop;
        }
    }

    bool no_worse_than(const trial& other) const {
        return 2 * count > other.count &&
               (other.count == 0 || detector->readings().mer >= other.detector->readings().mer);
    }
};

/// Corrects DC and the tones by what the decisions leave over of `y`.
void correct_tones(const trial& run, const excerpt& y, int reach, tone_tracker tracker,
                   tuning& tuned) {
    const auto first = y.samples.begin() + 2 * std::ptrdiff_t(run.first);
    channel_fit fit(reach, run.count);
    if (fit.measure({first, first + 2 * std::ptrdiff_t(run.count)},
                    run.detector->decisions(run.first, run.count), 0)) {
        excerpt rest{fit.leftover(), y.time(2 * run.first + fit.margin()), y.step};
        tracker.retune(rest, tuned);
        tracker.update(std::move(rest), tuned.carrier, tuned);
    }
}

/// Gives the plan's taps the gain and phase, and the bias, that make `x` into the trial's
/// `outputs`.
void match_outputs(const signal& x, const cfloat* outputs, equalizer_plan& plan) {
    const int half = int(plan.taps.size()) / 2;
    const int count = std::min(int(x.size()) / 2, matched_runs * run_symbols);
    signal filtered(count);
    for (int k = 0; k < count; ++k) {
        for (int n = std::max(2 * k - half, 0); n <= std::min(2 * k + half, int(x.size()) - 1);
             ++n) {
            filtered[k] += plan.taps[2 * k + half - n] * x[n];
        }
    }
    const signal wanted(outputs, outputs + count);
    const signal varying = about_mean(filtered, 1);
    const signal wanted_varying = about_mean(wanted, 1);
    std::vector<std::complex<double>> matches((count + run_symbols - 1) / run_symbols + 1);
    for (int k = 0; k < count; ++k) {
        matches[k / run_symbols] += wanted_varying[k] * std::conj(varying[k]);
    }
    double size = 0;
    for (const std::complex<double> match : matches) {
        size += std::abs(match);
    }
    const auto gain = float(size / count / excerpt{varying}.mean_power()) *
                      phasor(cycles_of(matches[0] + matches[1]));
    for (cfloat& tap : plan.taps) {
        tap *= gain;
    }
    plan.bias =
        cfloat(sum_of(wanted) - sum_of(filtered) * std::complex<double>(gain)) / float(count);
}

/// From the channel between the trial's decisions and `y`. None if they don't explain it.
std::optional<equalizer_plan> plan_from_decisions(const trial& run, const signal& y, int reach) {
    const symbol_detector& detector = *run.detector;
    const int width = detector.outputs().width();
    channel_fit fit(reach * width, run.count * width);
    const signal x = detector.engine_input(&y[2 * std::size_t(run.first)], run.count);
    if (!fit.measure(about_mean(x, 1), about_mean(detector.engine_symbols(run.first, run.count), 2),
                     0)) {
        return std::nullopt;
    }
    const auto [estimate, noise, tap_variance, level] = fit.model();
    const signal response = significant_part(
        estimate, tap_variance / std::max(detector.engine_readings().efficiency, least_efficiency));
    equalizer_plan plan;
    for (int k = 0, middle = int(response.size()) / 2; k < int(response.size()); ++k) {
        const int distance = response[k] != cfloat{} ? std::abs(k - middle) / (2 * width) : 0;
        plan.channel_reach = std::max(plan.channel_reach, distance);
    }
    plan.taps = wiener_taps(response, noise, equalizer_plan::longest_reach);
    for (cfloat& tap : plan.taps) {
        tap /= level;
    }
    match_outputs(x, &detector.outputs().values[detector.outputs().index_of(run.first)], plan);
    // They are NaN if no path stood out.
    if (!std::all_of(plan.taps.begin(), plan.taps.end(), usable<cfloat>)) {
        return std::nullopt;
    }
    plan.readings = detector.engine_readings();
    plan.reach = int(plan.taps.size()) / 4;
    plan.fitted_symbols = run.first + run.count;
    return plan;
}

/// The equalizer that suits a signal if nothing more is known.
equalizer_plan blind_plan(const signal_format& format, const survey& found, int ringing) {
    // The engine slides its taps towards the longer side, which adds about half.
    const int reach = std::max(ringing * 3 / 4, equalizer_plan::shortest_reach);
    equalizer_plan plan{std::min(reach * (format.staggered() ? 2 : 1), longest_blind_reach),
                        found.echoes.spread + equalizer_plan::shortest_reach / 2};
    plan.carrier_doubt = found.exact_carrier ? plan.carrier_doubt : float(scanner::offset_margin);
    return plan;
}

} // namespace

rehearsal rehearse(survey& found, resampler& matched, const signal_format& format) {
    const auto plain_psk = [&](excerpt y) {
        keying_remover(format, found.line_snr()).apply(y.samples.data(), 0, y.size() / 2);
        return std::move(y.samples);
    };
    const excerpt raw = found.filtered(matched, 2);
    const equalizer_plan blind = blind_plan(format, found, found.echoes.ringing);
    trial run(plain_psk(raw), format, blind);
    if (!found.tuned.tones.empty()) {
        // Data that repeats has lines of its own.
        survey simpler = found;
        simpler.tuned.tones.clear();
        trial second(plain_psk(simpler.filtered(matched, 2)), format, blind);
        if (second.no_worse_than(run)) {
            run = std::move(second);
            found.tuned.tones.clear();
        }
    }
    const bool doubtful = 4 * run.count < raw.size() || blind.reach == longest_blind_reach;
    if (doubtful && found.echoes.ringing > 0) {
        trial second(plain_psk(found.echoes.undone(raw)), format, blind_plan(format, found, 0));
        if (second.count > 2 * run.count || second.no_worse_than(run)) {
            run = std::move(second);
        }
    }
    const int longest = run.count / symbols_a_reach;
    if (longest < equalizer_plan::shortest_reach / 2) {
        return {blind, std::nullopt, run.detector->diagnosis()};
    }
    found.tuned.carrier.frequency += run.detector->readings().frequency_offset;
    const int reach = found.echoes.spread + equalizer_plan::shortest_reach;
    correct_tones(run, found.filtered(matched, 2), std::min(reach, longest), tone_tracker(matched),
                  found.tuned);
    const signal y = plain_psk(found.filtered(matched, 2));
    const int fitted_reach = std::clamp(reach, std::min(usual_channel_reach, longest / 3), longest);
    std::optional<equalizer_plan> plan = plan_from_decisions(run, y, fitted_reach);
    if (plan && plan->readings.efficiency < equalizer_plan::sure_efficiency) {
        // Unsure decisions side with the taps that made them, and the first taps were rough.
        const trial again(y, format, *plan);
        plan = again.count >= run.count
                   ? plan_from_decisions(again, y, fitted_reach).value_or(*plan)
                   : plan;
    }
    return {plan.value_or(blind),
            interval{raw.time(2 * run.first), raw.time(2 * (run.first + run.count))},
            {}};
}

} // namespace gr::correntropy::dsp
