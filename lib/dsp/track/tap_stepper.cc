// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/track/tap_stepper.h"

#include "dsp/core/level.h"
#include "dsp/model/link_model.h"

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
tap_stepper<T>::tap_stepper(const link_setup<T>& setup)
    : d_setup(setup), d_ops(setup.ops), d_layout(setup.layout), d_whitener(setup), d_gradient(d_layout.size()),
      d_direction(d_layout.size()), d_trend(d_layout.size()),
      d_sample(d_layout.rows, buffer<T>(longest_sample + d_layout.stride)) {}

template <class T>
void tap_stepper<T>::start(const link_model<T>& fitted) {
    d_step =
        std::clamp(2 * float(d_layout.num_taps) / float(fitted.fitted_symbols + 1), 0.03F, fresh_step);
    d_whitener.prepare_plain(1);
    d_trend.clear();
    d_lag = d_coloured = d_until_balance = d_balance_gap = d_sampled = d_measurements = d_rest = 0;
}

/// Data that repeats says nothing about part of the band, where fast steps would only fit noise.
template <class T>
void tap_stepper<T>::watch(view<T> symbols) {
    constexpr int longest_lag = 24;
    d_lag = d_lag % longest_lag + 1;
    const int count = block_symbols - d_lag;
    const bool repeats = power(d_ops.dot(symbols, symbols + d_lag, count)) >
                         power(0.68F * d_ops.energy(symbols, count));
    d_coloured = repeats ? 3 * longest_lag : std::max(d_coloured - 1, 0);
}

template <class T>
void tap_stepper<T>::collect(const input_rows<T>& rows, symbol_index position,
                             const link_model<T>& fitted) {
    // Large steps mean that the channel is moving, and its covariance with it.
    const bool moving = d_step > 2 * fresh_step;
    d_rest = moving ? 0 : d_rest;
    if (d_rest > 0) {
        --d_rest;
        return;
    }
    d_sampled = position == d_sample_end ? d_sampled : 0;
    for (int row = 0; row < d_layout.rows; ++row) {
        (d_sample[row].all() + d_sampled)
            .copy_from(rows[row].all(), block_symbols + d_layout.columns - 1);
    }
    d_sampled += block_symbols;
    d_sample_end = position + block_symbols;

    const int whitened = std::min(d_layout.num_taps, whitener<T>::most_taps);
    if (d_sampled <
        std::min(8 * whitened << (moving ? 0 : std::min(d_measurements, 2)), longest_sample)) {
        return;
    }
    const view<T> first = d_sample.front().all();
    const float input_power =
        d_ops.energy(first, d_sampled) / float(d_sampled) + least_power;
    const float ridge = input_power * (fitted.noise / 4 + 1e-4F);
    d_whitener.prepare(d_sample, 0, d_sampled,
                       {whitened, -fitted.slide * d_layout.sps, ridge, 1 / input_power});
    d_step = d_measurements < 2 && d_layout.sps > 1 ? fractional_step : d_step;
    d_sampled = 0;
    d_measurements = std::min(d_measurements + 1, 5);
    d_rest = 1 << (2 * d_measurements);
}

template <class T>
void tap_stepper<T>::step(const input_rows<T>& rows, view<T> errors,
                          float error_power, symbol_index position, link_model<T>& fitted) {
    if (d_coloured == 0) {
        collect(rows, position, fitted);
    }
    const int size = d_layout.size();
    const span<T> gradient = d_gradient.all();
    const span<T> direction = d_direction.all();
    correlate_rows(d_setup, rows, 0, errors, gradient);
    d_whitener.apply(gradient, direction);
    const float energy = std::real(d_ops.dot(gradient, direction, size));
    if (!(energy > least_power && energy < 1e30F)) {
        return;
    }

    // Steps that keep pointing one way mean the taps lag; ones that don't are only noise.
    const float unit = 1 / std::sqrt(energy);
    const float agreement = std::real(d_ops.dot(gradient, d_trend.all(), size)) * unit;
    d_ops.combine(0.85F, d_trend.all(), 0.5F * unit, direction, d_trend.all(), size);
    d_step *= 0.98F + 0.5F * std::clamp(agreement, -1.0F, 1.0F);
    d_step = std::clamp(d_step, least_step, d_coloured > 0 ? 2 * least_step : greatest_step);

    // The second bound (Polyak's) keeps the step stable whatever the data.
    const float step = std::min(d_step / float(d_layout.num_taps), error_power / energy);
    d_ops.combine(1, fitted.taps.all(), step, direction, fitted.taps.all(), size);
}

template <class T>
bool tap_stepper<T>::balance(link_model<T>& fitted) {
    constexpr int blocks_between = 3;
    if (d_layout.slack == 0 || !d_whitener.covers_all() || d_coloured > 0 ||
        --d_until_balance > 0) {
        return false;
    }
    d_balance_gap = std::min(d_balance_gap + 1, 64);
    d_until_balance = d_balance_gap;
    const int sps = d_layout.sps;
    const int edge = std::max(2 * sps, 3);
    const span<T> taps = fitted.taps.all();
    const float oldest = d_whitener.cost_of_losing(taps, d_layout.earliest, edge, false);
    const float newest = d_whitener.cost_of_losing(taps, d_layout.latest - edge + 1, edge, false);
    const int way = newest > oldest ? 1 : -1;
    if (std::max(oldest, newest) < 4 * std::min(oldest, newest) + 0.1F * fitted.noise ||
        std::abs(fitted.slide + way) > d_layout.slack) {
        return false;
    }
    d_whitener.cost_of_losing(taps, way > 0 ? d_layout.earliest : d_layout.latest - sps + 1, sps,
                              true);
    fitted.taps = d_layout.moved(fitted.taps, way);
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
