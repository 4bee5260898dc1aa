// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/track/tap_stepper.h"

#include "dsp/core/level.h"
#include "dsp/model/link_model.h"

namespace gr::correntropy::dsp {
namespace {

// Normalised: the taps add about half this share to the error power.
constexpr float least_step = 0.005F;
constexpr float greatest_step = 0.6F;
// For taps that have much still to learn. Fractionally spaced ones have more, outside the band.
constexpr float symbol_spaced_step = 0.12F;
constexpr float fractional_step = 0.35F;
// Left to itself the step falls by this share a block, and steps that agree raise it by this much.
constexpr float step_decay = 0.02F;
constexpr float agreement_gain = 0.5F;
constexpr float trend_memory = 0.85F;
// A step below this means a still channel, for which one block in so many is enough.
constexpr float settled_step = 0.015F;
constexpr int blocks_a_settled_step = 4;
// Above this efficiency, decisions are as good as known symbols.
constexpr float sure_efficiency = 0.9F;
// A step that left the taps more unsure than this would do worse than no equalizer.
constexpr float likely_echoes = 0.3F;
// Against the pace at which taps settle, how fast the unsure ones are drawn to zero.
constexpr float shrink_haste = 2;
constexpr float least_local = 0.3F;
// Taps fitted to this many symbols each have nothing quick left to learn.
constexpr int well_fitted = 64;

// Decisions that match themselves this well at some lag up to this are not white.
constexpr float repeating_share = 0.68F;
constexpr int longest_lag = 24;

// The taps slide when one end holds this many times the other's worth, plus this share of the
// noise.
constexpr float lopsided = 4;
constexpr float worthwhile_share = 0.1F;
constexpr int longest_balance_gap = 64; // blocks

// The covariance is measured over this many symbols a tap at first, then longer and less often.
constexpr int symbols_per_tap = 8;
constexpr int blocks_between_looks = 16;
constexpr float stale_change = 0.02F;
constexpr int longest_sample = 16 * block_symbols;

} // namespace

template <class T>
tap_stepper<T>::tap_stepper(const link_setup<T>& setup)
    : d_setup(setup), d_ops(setup.ops), d_layout(setup.layout), d_whitener(setup),
      d_gradient(d_layout.size()), d_direction(d_layout.size()), d_trend(d_layout.size()),
      d_sample(d_layout.rows, buffer<T>(longest_sample + d_layout.stride)) {}

template <class T>
void tap_stepper<T>::start(bool pruned) {
    d_pruned = pruned;
    d_step = d_efficiency = 0;
    d_whitener.prepare_plain(1);
    d_trend.clear();
    d_lag = d_coloured = d_until_balance = d_balance_gap = d_sampled = d_measurements = d_rest = 0;
}

template <class T>
float tap_stepper<T>::fresh_step() const {
    return d_layout.sps > 1 && d_efficiency > sure_efficiency ? fractional_step
                                                              : symbol_spaced_step;
}

template <class T>
void tap_stepper<T>::watch(const symbol_block<T>& block, const residual_sums<T>& sums,
                           const link_model<T>& fitted) {
    d_efficiency += (d_efficiency > 0 ? gain_for(512) : 1) * (sums.efficiency() - d_efficiency);
    // Data that repeats says nothing about part of the band, where fast steps would only fit noise.
    const view<T> symbols = block.decisions.all();
    d_lag = d_lag % longest_lag + 1;
    const int count = block_symbols - d_lag;
    const bool repeating = power(d_ops.dot(symbols, symbols + d_lag, count)) >
                           power(repeating_share * d_ops.energy(symbols, count));
    d_coloured = repeating ? 3 * longest_lag : std::max(d_coloured - 1, 0);
    if (d_coloured == 0) {
        collect(block.rows, block.carrier.epoch, fitted);
    }
}

/// Whether the taps are so unlike those of the last measurement that the input must be too.
template <class T>
bool tap_stepper<T>::has_moved(const link_model<T>& fitted) const {
    const int size = d_layout.size();
    const float then = d_ops.energy(d_measured_taps.all(), size);
    const float change = then + d_ops.energy(fitted.taps.all(), size) -
                         2 * std::real(d_ops.dot(fitted.taps.all(), d_measured_taps.all(), size));
    return change > stale_change * then;
}

template <class T>
void tap_stepper<T>::collect(const input_rows<T>& rows, symbol_index position,
                             const link_model<T>& fitted) {
    // Large steps mean that the channel is moving, and its covariance with it.
    const bool moving = d_step > 2 * symbol_spaced_step && d_efficiency > 0.5F;
    d_rest = moving || (d_rest % blocks_between_looks == 1 && has_moved(fitted)) ? 0 : d_rest;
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
        std::min(symbols_per_tap * whitened << (moving ? 0 : std::min(d_measurements, 2)),
                 longest_sample)) {
        return;
    }
    const view<T> first = d_sample.front().all();
    const float input_power = d_ops.energy(first, d_sampled) / float(d_sampled) + least_power;
    const float ridge = input_power * (fitted.noise / 4 + 1e-4F);
    d_whitener.prepare(d_sample, 0, d_sampled,
                       {whitened, -fitted.slide * d_layout.sps, ridge, 1 / input_power});
    if (d_measurements < 2 && d_layout.sps > 1 &&
        fitted.fitted_symbols < well_fitted * d_layout.num_taps) {
        d_step = std::max(d_step, fresh_step());
    }
    d_measured_taps = fitted.taps;
    d_sampled = 0;
    d_measurements = std::min(d_measurements + 1, 5);
    d_rest = 1 << (2 * d_measurements);
}

template <class T>
void tap_stepper<T>::step(const input_rows<T>& rows, view<T> errors, float error_power,
                          link_model<T>& fitted) {
    const auto taps = float(d_layout.num_taps);
    if (d_step == 0) {
        // As if least squares went on from where the fit ended.
        d_step = std::min(2 * taps / float(fitted.fitted_symbols + 1), symbol_spaced_step) /
                 d_efficiency;
        d_step = std::min(d_step, likely_echoes / fitted.noise);
    }
    const bool settled = d_step < settled_step && d_efficiency > sure_efficiency;
    d_skipped = settled ? (d_skipped + 1) % blocks_a_settled_step : 0;
    if (d_skipped > 0) {
        return;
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
    d_ops.combine(trend_memory, d_trend.all(), 0.5F * unit, direction, d_trend.all(), size);
    // Least squares would take the step down this fast. Unsure decisions say less about lag, too.
    const float settling = std::min(block_symbols * d_step / taps, 0.2F) * d_efficiency;
    d_step *= 1 - std::max(step_decay * d_efficiency, settling * (1 - d_efficiency)) +
              agreement_gain * std::sqrt(d_efficiency) * std::clamp(agreement, -1.0F, 1.0F);
    d_step = std::clamp(d_step, least_step, d_coloured > 0 ? 2 * least_step : greatest_step);

    // The second bound (Polyak's) keeps the step stable whatever the data.
    const float step = std::min(d_step / taps, error_power / energy);
    d_ops.combine(1, fitted.taps.all(), step, direction, fitted.taps.all(), size);
    if (d_efficiency < sure_efficiency && !d_pruned) {
        shrink(step, fitted);
    }
}

/// Soft decisions leave every tap unsure, and most taps are truly near zero. So those that do not
/// stand out from their own uncertainty, with their neighbours, are drawn back to zero.
template <class T>
void tap_stepper<T>::shrink(float step, link_model<T>& fitted) const {
    const float uncertainty = step * fitted.noise / 2;
    const float rate = block_symbols * step * d_efficiency * (1 - d_efficiency);
    const auto power_at = [&](int offset) {
        return offset < d_layout.earliest || offset > d_layout.latest
                   ? 0
                   : power(fitted.taps[d_layout.slot(offset)]);
    };
    float before = 0;
    for (int offset = d_layout.earliest; offset <= d_layout.latest; ++offset) {
        const float own = power_at(offset);
        const float local = (std::exchange(before, own) + 2 * own + power_at(offset + 1)) / 4;
        const float pull = shrink_haste * rate * uncertainty / (local + least_local * uncertainty);
        fitted.taps.set(d_layout.slot(offset), fitted.taps[d_layout.slot(offset)] / (1 + pull));
    }
}

template <class T>
bool tap_stepper<T>::balance(link_model<T>& fitted) {
    constexpr int blocks_between = 3;
    if (d_layout.slack == 0 || !d_whitener.covers_all() || d_coloured > 0 ||
        --d_until_balance > 0) {
        return false;
    }
    d_balance_gap = std::min(d_balance_gap + 1, longest_balance_gap);
    d_until_balance = d_balance_gap;
    const int sps = d_layout.sps;
    const int edge = std::max(2 * sps, 3);
    const span<T> taps = fitted.taps.all();
    const float oldest = d_whitener.cost_of_losing(taps, d_layout.earliest, edge, false);
    const float newest = d_whitener.cost_of_losing(taps, d_layout.latest - edge + 1, edge, false);
    const int way = newest > oldest ? 1 : -1;
    if (std::max(oldest, newest) <
            lopsided * std::min(oldest, newest) + worthwhile_share * fitted.noise ||
        std::abs(fitted.slide + way) > d_layout.slack) {
        return false;
    }
    d_whitener.cost_of_losing(taps, way > 0 ? d_layout.earliest : d_layout.latest - sps + 1, sps,
                              true);
    fitted.taps = d_layout.moved(fitted.taps, way);
    fitted.slide += way;
    d_until_balance = d_balance_gap = blocks_between;
    d_step = std::max(d_step, fresh_step());
    d_trend.clear();
    d_sampled = 0;
    return true;
}

template class tap_stepper<float>;
template class tap_stepper<cfloat>;

} // namespace gr::correntropy::dsp
