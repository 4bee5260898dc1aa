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

/// One run of a scratch detector, and the longest stretch for which it was locked.
struct trial {
    std::unique_ptr<symbol_detector> detector;
    int first = 0;
    int count = 0;

    trial(const signal& y, const signal_format& format, const equalizer_plan& plan)
        : detector(symbol_detector::make(format, plan)) {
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

/// From the channel between the trial's decisions and `y`. None if they don't explain it.
std::optional<equalizer_plan> plan_from_decisions(const trial& run, const signal& y, int reach) {
    const symbol_detector& detector = *run.detector;
    const int width = detector.outputs().width();
    channel_fit fit(reach * width, run.count * width);
    if (!fit.measure(detector.engine_input(&y[2 * std::size_t(run.first)], run.count),
                     detector.engine_symbols(run.first, run.count), 0)) {
        return std::nullopt;
    }
    const auto [estimate, noise, tap_variance, level] = fit.model();
    const signal response = significant_part(estimate, tap_variance);
    equalizer_plan plan;
    for (int k = 0, middle = int(response.size()) / 2; k < int(response.size()); ++k) {
        const int distance = response[k] != cfloat{} ? std::abs(k - middle) / (2 * width) : 0;
        plan.channel_reach = std::max(plan.channel_reach, distance);
    }
    plan.taps = wiener_taps(response, noise, equalizer_plan::longest_reach);
    for (cfloat& tap : plan.taps) {
        tap /= level;
    }
    plan.reach = int(plan.taps.size()) / 4;
    plan.fitted_symbols = run.count * width;
    return plan;
}

} // namespace

equalizer_plan plan_from_echoes(const signal_format& format, const echo_profile& echoes) {
    // The engine slides its taps towards the longer side, which adds about half.
    const int reach = std::max(echoes.ringing * 3 / 4, equalizer_plan::shortest_reach);
    return {std::min(reach * (format.staggered() ? 2 : 1), longest_blind_reach),
            echoes.spread + equalizer_plan::shortest_reach / 2};
}

std::optional<rehearsal> rehearse(survey& found, resampler& matched, const signal_format& format) {
    const auto plain_psk = [&](excerpt y) {
        keying_remover(format, found.line_snr()).apply(y.samples.data(), 0, y.size() / 2);
        return std::move(y.samples);
    };
    const excerpt raw = found.filtered(matched, 2);
    const equalizer_plan blind = plan_from_echoes(format, found.echoes);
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
    if (4 * run.count < raw.size() && found.echoes.ringing > 0) {
        trial second(plain_psk(found.echoes.undone(raw)), format, plan_from_echoes(format, {}));
        if (second.count > run.count) {
            run = std::move(second);
        }
    }
    const int longest = run.count / symbols_a_reach;
    if (longest < equalizer_plan::shortest_reach / 2) {
        return std::nullopt;
    }
    found.tuned.carrier.frequency += run.detector->readings().frequency_offset;
    const int reach = found.echoes.spread + equalizer_plan::shortest_reach;
    correct_tones(run, found.filtered(matched, 2), std::min(reach, longest), tone_tracker(matched),
                  found.tuned);
    const auto plan =
        plan_from_decisions(run, plain_psk(found.filtered(matched, 2)),
                            std::clamp(reach, std::min(usual_channel_reach, longest / 3), longest));
    return rehearsal{{raw.time(2 * run.first), raw.time(2 * (run.first + run.count))},
                     plan.value_or(blind)};
}

} // namespace gr::correntropy::dsp
