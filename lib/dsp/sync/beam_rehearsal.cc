// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/beam_rehearsal.h"

#include "dsp/core/positive_solver.h"
#include "dsp/paths/symbol_set.h"
#include "dsp/sync/beam_rows.h"
#include "dsp/sync/channel_fit.h"
#include "dsp/sync/trial.h"

namespace gr::correntropy::dsp {
namespace {

// A fit has at least this many symbols for each tap, and no more taps than this.
constexpr int symbols_a_tap = 6;
constexpr int most_taps = 272;
constexpr int fewest_symbols = 192;
// The carrier's phase is taken to hold over this many symbols.
constexpr int run_symbols = 64;
// Added to the beams' power of 1, times the error's, so that empty bands get no weight.
constexpr double ridge = 0.02;

/// The samples of all the beams, as the engine gets them.
struct beam_window {
    signal y;
    int beams;

    signal beam(int index) const {
        signal one(y.size() / beams);
        for (std::size_t n = 0; n < one.size(); ++n) {
            one[n] = y[n * beams + index];
        }
        return one;
    }
};

/// Least squares from the engine's rows to a trial's decisions.
class tap_fit {
public:
    tap_fit(const trial& run, const beam_window& window, int reach)
        : d_rows(2 * window.beams), d_half(reach * d_rows),
          d_count(run.count * run.detector->outputs().width() - 2 * reach - 1),
          d_columns(d_rows, buffer<cfloat>(d_count + 2 * reach + 1)), d_wanted(d_count) {
        const signal x = run.detector->engine_input(&window.y[std::size_t(run.first) * d_rows],
                                                    run.count * window.beams);
        const signal sent = run.detector->engine_symbols(run.first, run.count);
        for (int k = 0; k < d_columns[0].size(); ++k) {
            for (int row = 0; row < d_rows; ++row) {
                d_columns[row].set(k, x[std::size_t(k) * d_rows + row]);
            }
        }
        for (int k = 0; k < d_count; ++k) {
            d_wanted.set(k, sent[2 * std::size_t(k + reach)]);
        }
        find_covariance();
    }

    /// The carrier wanders, so the taps and each run's phase are fitted in turn, from a start that
    /// is short enough to hold still.
    bool solve(const alphabet<cfloat>& symbols, equalizer_plan& plan) {
        constexpr int rounds = 4;
        signal taps;
        for (int round = 0; round < rounds; ++round) {
            taps = round == 0 ? matched_taps() : best_taps();
            if (taps.empty()) {
                return false;
            }
            turn_wanted_to(taps);
        }
        const float gain = std::max(1 - d_error, 0.1F);
        plan.taps.assign(taps.rbegin(), taps.rend());
        for (cfloat& tap : plan.taps) {
            tap *= std::conj(d_first_turn) * symbols.scale / gain;
        }
        plan.bias = symbols.centre;
        plan.error = d_error;
        plan.readings.mer = 10 * std::log10(gain / std::max(d_error, 1e-6F));
        return true;
    }

private:
    int size() const { return 2 * d_half + 1; }
    /// What the tap that reads this many samples after the earliest sees.
    view<cfloat> input(int tap) const { return d_columns[tap % d_rows].all() + tap / d_rows; }

    void find_covariance() {
        d_covariance.resize(std::size_t(size()) * size());
        const auto at = [this](int i, int j) -> auto& { return d_covariance[j * size() + i]; };
        for (int i = 0; i < size(); ++i) {
            const view<cfloat> a = input(i);
            for (int j = 0; j <= i; ++j) {
                const view<cfloat> b = input(j);
                at(i, j) =
                    j < d_rows
                        ? std::complex<double>(d_ops.dot(b, a, d_count))
                        : at(i - d_rows, j - d_rows) +
                              std::complex<double>(b[d_count - 1] * std::conj(a[d_count - 1]) -
                                                   b[-1] * std::conj(a[-1]));
            }
        }
    }

    signal correlation(int count) const {
        signal sums(size());
        for (int tap = 0; tap < size(); ++tap) {
            sums[tap] = d_ops.dot(d_wanted.all(), input(tap), count);
        }
        return sums;
    }

    signal matched_taps() const { return correlation(std::min(d_count, 4 * run_symbols)); }

    signal best_taps() const {
        std::vector<std::complex<double>> normal = d_covariance;
        for (int tap = 0; tap < size(); ++tap) {
            normal[tap * size() + tap] += d_count * (ridge * std::min(d_error, 0.5F) + 1e-6);
        }
        const signal sums = correlation(d_count);
        std::vector<std::complex<double>> taps(sums.begin(), sums.end());
        return solve_positive(normal.data(), size(), taps.data(), 1)
                   ? signal(taps.begin(), taps.end())
                   : signal{};
    }

    void turn_wanted_to(const signal& taps) {
        buffer<cfloat> output(d_count);
        for (int tap = 0; tap < size(); ++tap) {
            d_ops.combine(1, output.all(), taps[tap], input(tap), output.all(), d_count);
        }
        for (int first = 0; first < d_count; first += run_symbols) {
            const int count = std::min(run_symbols, d_count - first);
            const cfloat sum = d_ops.dot(output.all() + first, d_wanted.all() + first, count);
            const cfloat turn = sum / (std::abs(sum) + 1e-30F);
            d_ops.scale(turn, d_wanted.all() + first, d_wanted.all() + first, count);
            d_first_turn *= first == 0 ? turn : 1;
        }
        const float seen = d_ops.energy_of_difference(output.all(), d_wanted.all(), d_count);
        d_error = std::min(seen / float(d_count - size()), 1.0F);
    }

    const array_ops<cfloat>& d_ops = array_ops<cfloat>::current();
    int d_rows;
    int d_half;
    int d_count;
    std::vector<buffer<cfloat>> d_columns;
    buffer<cfloat> d_wanted;
    std::vector<std::complex<double>> d_covariance;
    cfloat d_first_turn = 1;
    float d_error = 1;
};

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
    const signal sent = run.detector->engine_symbols(run.first, run.count);
    signal best(window.y.size() / window.beams);
    double most = 0;
    for (int index = 0; index < std::min<int>(window.beams, beamformer::searched_beams); ++index) {
        const signal y = window.beam(index);
        const auto first = y.begin() + 2 * std::ptrdiff_t(run.first);
        channel_fit fit(equalizer_plan::shortest_reach, run.count);
        signal rest(first + fit.margin(), first + 2 * std::ptrdiff_t(run.count) - fit.margin());
        if (fit.measure({first, first + 2 * std::ptrdiff_t(run.count)}, sent, 0)) {
            rest = fit.leftover();
        }
        // The beams come in order of strength, so a later one must have clearly more.
        if (const double left = excerpt{rest}.mean_power(); left > (index < 2 ? most : 4 * most)) {
            most = left;
            std::copy(rest.begin(), rest.end(), best.begin() + (first - y.begin()) + fit.margin());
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
        const int symbols = int(when.length() * found.clock.frequency + 0.5);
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
    if (!plan || (streams == 1 && run.locked && run.plan.error < plan->error)) {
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
