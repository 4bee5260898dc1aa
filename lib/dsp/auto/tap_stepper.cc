// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/auto/tap_stepper.h"

#include "dsp/auto/level.h"
#include "dsp/auto/polyphase.h"

namespace gr::correntropy::dsp {
namespace {

// Normalised: the taps add about half this share to the error power.
constexpr float least_step = 0.005F;
constexpr float greatest_step = 0.6F;
constexpr float fresh_step = 0.12F;
// Fractionally spaced taps leave acquisition with much still to learn outside the signal's band.
constexpr float fractional_step = 0.35F;

constexpr int longest_sample = 16 * block_symbols;

} // namespace

template <class T>
tap_stepper<T>::tap_stepper(const array_ops<T>& ops, const tap_layout& layout)
    : d_ops(ops), d_layout(layout), d_whitener(ops, layout), d_gradient(layout.size()),
      d_direction(layout.size()), d_trend(layout.size()),
      d_sample(layout.sps, planar_buffer<T>(longest_sample + layout.stride)) {}

template <class T>
void tap_stepper<T>::start(const model<T>& fitted) {
    d_step =
        std::clamp(2 * float(d_layout.num_taps) / float(fitted.experience + 1), 0.03F, fresh_step);
    d_whitener.prepare_plain(1);
    d_trend.clear();
    d_lag = d_coloured = d_until_balance = d_balance_gap = d_sampled = d_measurements = d_rest = 0;
}

/// Data that repeats says nothing about part of the band, where fast steps would only fit noise.
template <class T>
void tap_stepper<T>::watch(planar<T> symbols) {
    constexpr int longest_lag = 24;
    d_lag = d_lag % longest_lag + 1;
    const int count = block_symbols - d_lag;
    const bool repeats = power(d_ops.dot(symbols, symbols + d_lag, count)) >
                         power(0.68F * std::real(d_ops.dot(symbols, symbols, count)));
    d_coloured = repeats ? 3 * longest_lag : std::max(d_coloured - 1, 0);
}

template <class T>
void tap_stepper<T>::collect(const std::vector<planar_buffer<T>>& rows, symbol_index position,
                             const model<T>& fitted) {
    // Large steps mean that the channel is moving, and its covariance with it.
    const bool moving = d_step > 2 * fresh_step;
    d_rest = moving ? 0 : d_rest;
    if (d_rest > 0) {
        --d_rest;
        return;
    }
    d_sampled = position == d_sample_end ? d_sampled : 0;
    for (int phase = 0; phase < d_layout.sps; ++phase) {
        (d_sample[phase].view() + d_sampled)
            .copy_from(rows[phase].view(), block_symbols + d_layout.span - 1);
    }
    d_sampled += block_symbols;
    d_sample_end = position + block_symbols;

    const int whitened = std::min(d_layout.num_taps, whitener<T>::most_taps);
    if (d_sampled <
        std::min(8 * whitened << (moving ? 0 : std::min(d_measurements, 2)), longest_sample)) {
        return;
    }
    const planar<T> first = d_sample.front().view();
    const float input_power =
        std::real(d_ops.dot(first, first, d_sampled)) / float(d_sampled) + least_power;
    const float ridge = input_power * (fitted.noise / 4 + 1e-4F);
    d_whitener.prepare(d_sample, 0, d_sampled,
                       {whitened, -fitted.slide * d_layout.sps, ridge, 1 / input_power});
    d_step = d_measurements < 2 && d_layout.sps > 1 ? fractional_step : d_step;
    d_sampled = 0;
    d_measurements = std::min(d_measurements + 1, 5);
    d_rest = 1 << (2 * d_measurements);
}

template <class T>
void tap_stepper<T>::step(const std::vector<planar_buffer<T>>& rows, planar<T> errors,
                          float error_power, symbol_index position, model<T>& fitted) {
    if (d_coloured == 0) {
        collect(rows, position, fitted);
    }
    const int size = d_layout.size();
    const planar<T> gradient = d_gradient.view();
    const planar<T> direction = d_direction.view();
    correlate_rows(d_ops, d_layout, rows, 0, errors, block_symbols, gradient);
    d_whitener.apply(gradient, direction);
    const float energy = std::real(d_ops.dot(gradient, direction, size));
    if (!(energy > least_power && energy < 1e30F)) {
        return;
    }

    // Steps that keep pointing one way mean the taps lag; ones that don't are only noise.
    const float unit = 1 / std::sqrt(energy);
    const float agreement = std::real(d_ops.dot(gradient, d_trend.view(), size)) * unit;
    d_ops.combine(0.85F, d_trend.view(), 0.5F * unit, direction, d_trend.view(), size);
    d_step *= 0.98F + 0.5F * std::clamp(agreement, -1.0F, 1.0F);
    d_step = std::clamp(d_step, least_step, d_coloured > 0 ? 2 * least_step : greatest_step);

    // The second bound (Polyak's) keeps the step stable whatever the data.
    const float step = std::min(d_step / float(d_layout.num_taps), error_power / energy);
    d_ops.combine(1, fitted.taps.view(), step, direction, fitted.taps.view(), size);
}

template <class T>
bool tap_stepper<T>::balance(model<T>& fitted) {
    constexpr int blocks_between = 3;
    if (d_layout.slack == 0 || !d_whitener.covers_all() || d_coloured > 0 ||
        --d_until_balance > 0) {
        return false;
    }
    d_balance_gap = std::min(d_balance_gap + 1, 64);
    d_until_balance = d_balance_gap;
    const int sps = d_layout.sps;
    const int edge = std::max(2 * sps, 3);
    const planar<T> taps = fitted.taps.view();
    const float oldest = d_whitener.cost_of_losing(taps, d_layout.earliest, edge, false);
    const float newest = d_whitener.cost_of_losing(taps, d_layout.latest - edge + 1, edge, false);
    const int way = newest > oldest ? 1 : -1;
    if (std::max(oldest, newest) < 4 * std::min(oldest, newest) + 0.1F * fitted.noise ||
        std::abs(fitted.slide + way) > d_layout.slack) {
        return false;
    }
    d_whitener.cost_of_losing(taps, way > 0 ? d_layout.earliest : d_layout.latest - sps + 1, sps,
                              true);
    d_direction.clear();
    d_layout.move(taps, way, d_direction.view());
    std::swap(fitted.taps, d_direction);
    fitted.slide += way;
    d_until_balance = d_balance_gap = blocks_between;
    d_step = std::max(d_step, sps > 1 ? fractional_step : fresh_step);
    d_trend.clear();
    d_sampled = 0;
    return true;
}

template class tap_stepper<float>;
template class tap_stepper<cfloat>;

} // namespace gr::correntropy::dsp
