// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/rehearsal.h"

#include "dsp/frontend/keying_remover.h"
#include "dsp/sync/channel_fit.h"
#include "dsp/sync/tone_tracker.h"
#include "dsp/sync/trial.h"

namespace gr::correntropy::dsp {
namespace {

// The engine's blind search fits this reach, in its own symbols, and no more.
constexpr int longest_blind_reach = 23;
// Echoes that are too weak for the survey are looked for this far, in symbols.
constexpr int usual_channel_reach = 40;
// Symbols that the channel's fit needs for each symbol of its reach.
constexpr int symbols_a_reach = 12;
// A broader filter lets in more of the neighbours, so it must leave less than this of the error.
constexpr double broad_rolloff = 0.9;
constexpr double worthwhile = 0.995;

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

signal unkeyed(excerpt y, const survey& found, const signal_format& format) {
    keying_remover(format, found.line_snr()).apply(y.samples.data(), 0, y.size() / 2);
    return std::move(y.samples);
}

/// Behind the matched filter, or behind a broader one if the signal's band is wider than was told.
std::optional<equalizer_plan> best_plan(const trial& run, const survey& found, resampler& matched,
                                        const signal_format& format, int reach) {
    signal y = unkeyed(found.filtered(matched, 2), found, format);
    std::optional<equalizer_plan> plan = run.plan_for(y, reach);
    double rolloff = format.rolloff;
    if (plan && !plan->channel && !format.staggered() && rolloff < broad_rolloff) {
        resampler broad = resampler::matched(matched.input(), broad_rolloff);
        signal more = unkeyed(found.filtered(broad, 2), found, format);
        auto other = run.plan_for(
            more, std::min(reach, std::max(plan->channel_reach, equalizer_plan::shortest_reach)));
        if (other && other->error < worthwhile * plan->error) {
            plan = std::move(other);
            y = std::move(more);
            rolloff = broad_rolloff;
        }
    }
    if (plan && plan->readings.efficiency < equalizer_plan::sure_efficiency) {
        // Unsure decisions side with the taps that made them, and the first taps were rough.
        const trial again(y, format, *plan);
        plan = again.count >= run.count ? again.plan_for(y, reach).value_or(*plan) : plan;
    }
    if (plan) {
        plan->rolloff = rolloff;
    }
    return plan;
}

/// The equalizer that suits a signal if nothing more is known.
equalizer_plan blind_plan(const signal_format& format, const survey& found, int ringing) {
    // The engine slides its taps towards the longer side, which adds about half.
    const int reach = std::max(ringing * 3 / 4, equalizer_plan::shortest_reach);
    equalizer_plan plan{std::min(reach * (format.staggered() ? 2 : 1), longest_blind_reach),
                        found.echoes.spread + equalizer_plan::shortest_reach / 2};
    plan.rolloff = format.rolloff;
    plan.carrier_doubt = found.exact_carrier ? plan.carrier_doubt : float(scanner::offset_margin);
    return plan;
}

} // namespace

rehearsal rehearse(survey& found, resampler& matched, const signal_format& format, bool sequences) {
    const auto plain_psk = [&](excerpt y) { return unkeyed(std::move(y), found, format); };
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
    if (found.echoes.spread > 0 && sequences && (doubtful || !run.detector->clean())) {
        trial second(plain_psk(found.filtered(matched, 2)), format, blind, true);
        if (2 * second.count > run.count) {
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
    const int fitted_reach = std::clamp(reach, std::min(usual_channel_reach, longest / 3), longest);
    equalizer_plan plan = best_plan(run, found, matched, format, fitted_reach).value_or(blind);
    plan.seek_sequences = true;
    const interval locked{raw.time(2 * run.first), raw.time(2 * (run.first + run.count))};
    return {plan, locked, {}, std::make_shared<const trial>(std::move(run))};
}

} // namespace gr::correntropy::dsp
