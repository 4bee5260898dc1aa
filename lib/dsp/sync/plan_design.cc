// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/plan_design.h"

#include "dsp/sync/channel_fit.h"
#include "dsp/sync/wiener_design.h"

namespace gr::correntropy::dsp {

namespace {

// Unsure decisions are worth only a share of as many known symbols, but no less than this.
constexpr double least_efficiency = 0.05;
// The taps are tried on this many symbols at most.
constexpr int tried_symbols = 2048;
// The carrier's phase is taken to hold over this many.
constexpr int run_symbols = 64;

signal about_mean(signal x, int step) {
    const auto mean = cfloat(sum_of(x) * double(step) / double(x.size()));
    for (std::size_t k = 0; k < x.size(); k += step) {
        x[k] -= mean;
    }
    return x;
}

/// One output for each two samples.
signal filtered(const signal& x, const signal& taps) {
    const int half = int(taps.size()) / 2;
    signal output(std::min(int(x.size()) / 2, tried_symbols));
    for (int k = 0; k < int(output.size()); ++k) {
        const int last = std::min(2 * k + half, int(x.size()) - 1);
        for (int n = std::max(2 * k - half, 0); n <= last; ++n) {
            output[k] += taps[2 * k + half - n] * x[n];
        }
    }
    return output;
}

/// How two series go together, about their means.
struct match {
    double size = 0; // the mean product, with each run at its best phase
    double first_phase = 0;
    double first_power;
    double second_power;

    match(const signal& first, const signal& second) {
        const excerpt a{about_mean(first, 1)};
        const excerpt b{about_mean(second, 1)};
        std::vector<std::complex<double>> runs(a.size() / run_symbols + 2);
        for (int k = 0; k < a.size(); ++k) {
            runs[k / run_symbols] += b.samples[k] * std::conj(a.samples[k]);
        }
        for (const std::complex<double> sum : runs) {
            size += std::abs(sum) / a.size();
        }
        first_phase = cycles_of(runs[0] + runs[1]);
        first_power = a.mean_power();
        second_power = b.mean_power();
    }
};

/// Gives the plan the gain, the first phase and the bias that make its `output` into `wanted`.
void match_outputs(const signal& output, const signal& wanted, equalizer_plan& plan) {
    const match found(output, wanted);
    const cfloat gain = float(found.size / found.first_power) * phasor(found.first_phase);
    for (cfloat& tap : plan.taps) {
        tap *= gain;
    }
    plan.bias =
        cfloat(sum_of(wanted) - sum_of(output) * std::complex<double>(gain)) / float(output.size());
}

/// `sent` has a 0 after each symbol.
double error_of(const signal& output, const signal& sent) {
    signal symbols = excerpt{sent}.every_other(0).samples;
    symbols.resize(output.size());
    const match found(output, symbols);
    return 1 - power(found.size) / (found.first_power * found.second_power);
}

/// The two phases of `response` and `noise`, times `level`, as the engine's two rows.
channel_model<cfloat> by_rows(const signal& response, const signal& noise, float level) {
    channel_model<cfloat> channel(2, 0);
    const int middle = int(response.size()) / 2;
    for (int n = -std::min(middle, 2 * channel.reach); n <= std::min(middle, 2 * channel.reach);
         ++n) {
        channel.set(n & 1, n >> 1, response[middle + n]);
    }
    const int count = int(noise.size()) / 2 - channel.noise_lags;
    for (int row = 0; row < 2; ++row) {
        for (int other = 0; other < 2; ++other) {
            for (int lag = 0; lag <= channel.noise_lags; ++lag) {
                cfloat sum = 0;
                for (int k = 0; k < count; ++k) {
                    sum += noise[2 * (k + lag) + row] * std::conj(noise[2 * k + other]);
                }
                channel.noise[channel.noise_slot(row, other, lag)] = sum / float(count);
            }
        }
    }
    return channel.seen_as(0, 1, level);
}

} // namespace

std::optional<equalizer_plan> plan_from_decisions(const symbol_detector& detector, int first,
                                                  int count, const signal& y, int reach) {
    const int width = detector.outputs().width();
    channel_fit fit(reach * width, count * width);
    const signal x = detector.engine_input(&y[2 * std::size_t(first)], count);
    if (!fit.measure(about_mean(x, 1), about_mean(detector.engine_symbols(first, count), 2), 0)) {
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
    if (detector.engine_readings().sequences) {
        plan.channel = std::make_shared<channel_model<cfloat>>(by_rows(response, noise, level));
    }
    plan.taps =
        wiener_taps(response, noise,
                    plan.channel ? channel_model<cfloat>::reach : equalizer_plan::longest_reach);
    for (cfloat& tap : plan.taps) {
        tap /= level;
    }
    const signal output = filtered(x, plan.taps);
    const cfloat* const outputs = &detector.outputs().values[detector.outputs().index_of(first)];
    match_outputs(output, {outputs, outputs + output.size()}, plan);
    plan.error = error_of(output, detector.engine_symbols(first, count));
    // They are NaN if no path stood out.
    if (!std::all_of(plan.taps.begin(), plan.taps.end(), usable<cfloat>)) {
        return std::nullopt;
    }
    plan.readings = detector.engine_readings();
    plan.reach = int(plan.taps.size()) / 4;
    plan.fitted_symbols = first + count;
    return plan;
}

} // namespace gr::correntropy::dsp
