// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/beam_rehearsal.h"

#include "dsp/paths/symbol_set.h"
#include "dsp/sync/beam_rows.h"
#include "dsp/sync/tap_fit.h"

namespace gr::correntropy::dsp {
namespace {

// A fit has at least this many symbols for each tap, and no more taps than this.
constexpr int symbols_a_tap = 6;
constexpr int most_taps = 272;
constexpr int fewest_symbols = 192;
constexpr double clearly_less = 0.6;

/// A plan for all the beams from the trial's decisions, borne out by a trial of its own.
std::optional<equalizer_plan> plan_for_all(const trial& run, const beam_window& window,
                                           const signal_format& format, equalizer_plan plan) {
    const int rows = 2 * window.beams;
    const auto fit = [&](const trial& from) {
        const int symbols = from.count * from.detector->outputs().width();
        const int reach =
            std::min({plan.reach, most_taps / (2 * rows), symbols / (2 * rows * symbols_a_tap)});
        plan.readings = from.detector->engine_readings();
        plan.readings.sequences = false;
        plan.first = 0;
        plan.fitted_symbols = from.first + from.count;
        return from.count >= fewest_symbols && reach > 0 &&
               tap_fit(from, window, reach).solve(symbol_set(format).symbols, plan);
    };
    if (!fit(run)) {
        return std::nullopt;
    }
    // The first decisions side with the beam that made them.
    const equalizer_plan first = plan;
    const trial again(window.y, format, plan);
    return 2 * again.count > run.count && fit(again) ? plan : first;
}

/// A trial on the beam that has the most left once the first stream is taken out of it.
trial second_stream(const trial& run, const beam_window& window, const signal_format& format,
                    equalizer_plan blind) {
    tap_fit fit(run, window, equalizer_plan::shortest_reach / 2);
    equalizer_plan unused;
    fit.solve(symbol_set(format).symbols, unused);
    signal best(window.y.size() / window.beams);
    double most = 0;
    for (int index = 0; index < std::min<int>(window.beams, beamformer::searched_beams); ++index) {
        const signal rest = fit.without_stream(index);
        // The beams come in order of strength, so a later one must have clearly more.
        if (const double left = excerpt{rest}.mean_power(); left > (index < 2 ? most : 4 * most)) {
            most = left;
            std::copy(rest.begin(), rest.end(),
                      best.begin() + 2 * std::ptrdiff_t(fit.first_without(run)));
        }
    }
    blind.beams.resize(1);
    return {best, format, blind};
}

} // namespace

void rehearse_beams(rehearsal& run, survey& found, const beam_list& beams, int lead,
                    const signal_format& format, int streams) {
    equalizer_plan blind{equalizer_plan::shortest_reach, run.plan.channel_reach,
                         run.plan.carrier_doubt, format.rolloff};
    blind.beams = {lead};
    for (int index = 0; index < int(beams.size()); ++index) {
        blind.beams.insert(blind.beams.end(), index == lead ? 0 : 1, index);
    }
    const auto read = [&] {
        beam_rows rows(beams, blind.beams, format, format.rolloff, found.line_snr());
        const interval when{found.clock.tick_near(found.when.start), found.when.end};
        const int symbols = int(std::lround(when.length() * found.clock.frequency));
        rows.sample({found.tuned.carrier, {}, {}}, when.start, 1 / found.clock.frequency, symbols);
        return beam_window{rows.unkeyed(0, 0), int(beams.size())};
    };
    beam_window window = read();
    std::shared_ptr<const trial> decided = run.decided;
    if (!run.locked || 4 * decided->count * window.beams < int(window.y.size())) {
        auto together = std::make_shared<const trial>(window.y, format, blind);
        if (together->count > (run.locked ? decided->count : 0)) {
            decided = std::move(together);
            found.tuned.carrier.frequency += decided->detector->readings().frequency_offset;
            window = read();
        }
    }
    equalizer_plan wanted = blind;
    wanted.reach = std::clamp(run.plan.reach, wanted.reach, most_taps / (4 * window.beams));
    const auto plan = decided ? plan_for_all(*decided, window, format, wanted) : std::nullopt;
    // One beam may do better, with a long equalizer or with its tones subtracted.
    if (!plan || (streams == 1 && run.locked && run.plan.error < clearly_less * plan->error)) {
        run.plan.beams = {lead};
        return;
    }
    run.plan = *plan;
    run.plan.reach =
        std::max(int(plan->taps.size()) / (4 * window.beams), equalizer_plan::shortest_reach);
    run.plan.seek_sequences = true;
    run.diagnosis.clear();
    const double start = found.clock.tick_near(found.when.start) + decided->first;
    run.locked = {start, start + decided->count};
    if (streams == 2) {
        wanted.reach = run.plan.reach;
        if (auto second = plan_for_all(second_stream(*decided, window, format, blind), window,
                                       format, wanted)) {
            run.plan.second = std::make_shared<equalizer_plan>(std::move(*second));
        }
    }
}

} // namespace gr::correntropy::dsp
