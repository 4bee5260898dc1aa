// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/positive_solver.h"
#include "dsp/sync/trial.h"

namespace gr::correntropy::dsp {

/// The samples of all the beams, as the engine gets them.
struct beam_window {
    signal y;
    int beams;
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

    /// After solve(): a beam with the decided stream taken out of it, at two samples a symbol.
    signal without_stream(int beam) const {
        constexpr int reach = equalizer_plan::shortest_reach;
        constexpr int rounds = 3;
        constexpr float significance = 4;
        const int count = d_count - 2 * reach;
        signal rest(2 * std::size_t(count));
        buffer<cfloat> left(count);
        buffer<cfloat> response(2 * reach + 1);
        for (int phase = 0; phase < 2; ++phase) {
            const view<cfloat> row = d_columns[phase * d_rows / 2 + beam].all();
            const view<cfloat> samples = row + (d_half / d_rows + reach);
            const auto subtract = [&] {
                left.all().copy_from(samples, count);
                d_ops.filter(d_wanted.all(), response.all(), response.size(), left.all(), count);
            };
            // The symbols are nearly white, so each round leaves little of the last one's error.
            response.clear();
            for (int round = 0; round < rounds; ++round) {
                subtract();
                d_ops.scale(-1 / float(count), left.all(), left.all(), count);
                d_ops.gradient(d_wanted.all(), left.all(), count, response.all(), response.size());
            }
            // The other stream makes every tap unsure, so those that do not stand out are dropped.
            const float doubt = d_ops.energy(left.all(), count);
            for (int k = 0; k < response.size(); ++k) {
                response.set(k, power(response[k]) > significance * doubt ? response[k] : 0);
            }
            subtract();
            for (int k = 0; k < count; ++k) {
                rest[2 * k + phase] = left[k];
            }
        }
        return rest;
    }
    /// The symbol of the window at which that begins.
    int first_without(const trial& run) const {
        return run.first + d_half / d_rows + equalizer_plan::shortest_reach;
    }

private:
    // The carrier's phase is taken to hold over this many symbols.
    static constexpr int run_symbols = 64;
    // Added to the beams' power of 1, times the error's, so that empty bands get no weight.
    static constexpr double ridge = 0.02;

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

} // namespace gr::correntropy::dsp
