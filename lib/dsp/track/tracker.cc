// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/track/tracker.h"

#include "dsp/detect/impulse_remover.h"
#include "dsp/model/data_checks.h"

namespace gr::correntropy::dsp {
namespace {

constexpr float level_gain = gain_for(640.0 / 3);
constexpr float largest_gain_error = 0.5F;
// Given enough impulses to "repair", removal could make symbols out of anything, so it may raise a
// block's score by no more than this.
constexpr float repair_credit = 0.08F;
constexpr int most_fitted_symbols = 1 << 20;

} // namespace

template <class T>
tracker<T>::tracker(const link_setup<T>& setup)
    : d_setup(setup), d_model(setup.layout), d_block(setup), d_errors(block_symbols),
      d_scratch(block_symbols), d_input(setup), d_carrier(setup), d_baseline_wander(setup.ops),
      d_gain_wander(setup.ops), d_detector(std::make_unique<impulse_remover<T>>(setup)),
      d_stepper(setup) {}

template <class T>
void tracker<T>::start(const link_model<T>& fitted, symbol_index position) {
    d_model = fitted;
    d_position = position;
    d_input.start();
    d_carrier.start(fitted.carrier, position);
    d_baseline_wander.clear();
    d_gain_wander.clear();
    d_detector->restart();
    d_stepper.start(fitted);
}

template <class T>
block_report tracker<T>::step(const sample_store<T>& input, const tracking_options& options, T* out,
                              float* reliability) {
    equalize(input);
    d_carrier.follow(d_block);
    if (options.adapt) {
        follow_wander();
    }
    const verdict block = detect(options.least_score);
    learn(block, options);
    d_detector->emit(d_block, !options.remove_impulses, reliability);
    d_setup.ops.join(d_block.y(), block_symbols, d_setup.symbols.scale, d_setup.symbols.centre, out);
    d_position += block_symbols;
    if (options.adapt && block.score >= options.least_score && !block.idle) {
        slide_taps();
    }
    return {block.score, block.idle, block.impulses};
}

template <class T>
void tracker<T>::equalize(const sample_store<T>& input) {
    d_input.load(input, d_position, d_model, d_detector->impulsive(), d_block);
    d_block.carrier = d_model.carrier = d_carrier.predict(d_model.carrier, d_position);
    d_block.noise = d_model.noise;
    filter_rows(d_setup, d_model, d_block.rows, 0, d_block.filtered.all());
}

/// Hands `kind` the errors times conj(`against`). True if it then has a correction.
template <class T>
bool tracker<T>::measure_wander(wander<T>& kind, view<T> against) {
    if (!kind.wants_block()) {
        return false;
    }
    constexpr int count = block_symbols + wander<T>::reach;
    d_block.decide(count);
    d_block.weigh(power(d_setup.symbols.points.spacing() / 2), count);
    d_setup.judge.errors(d_block.y(), d_block.decisions.all(), d_block.weights.all(), 0, against,
                         count, kind.errors());
    return kind.estimate();
}

template <class T>
void tracker<T>::follow_wander() {
    if (measure_wander(d_baseline_wander, d_block.turn())) {
        d_block.correct(d_baseline_wander.correction());
    }
    if (measure_wander(d_gain_wander, d_block.decisions.all())) {
        const span<T> correction = d_gain_wander.correction();
        d_setup.ops.multiply(correction, d_block.filtered.all(), correction, block_outputs);
        d_block.correct(correction);
    }
}

template <class T>
auto tracker<T>::detect(float least_score) -> verdict {
    d_block.decide();
    residual_sums<T> sums = d_block.weigh();
    rescale_noise(d_setup.ops, d_block);
    const float linear_score = sums.score / block_symbols;
    const detection found = d_detector->detect(
        d_block, d_model, linear_score > std::min(least_score, d_setup.symbols.noise_score));
    if (found.changed) {
        d_block.decide();
        sums = d_block.weigh();
    }
    const float score = std::min(sums.score / block_symbols, (found.swamped ? 0 : linear_score) + repair_credit);
    const bool idle = idling(d_setup, d_block.y().first(block_symbols), d_scratch.all());
    return {{score, idle, found.impulses}, sums};
}

template <class T>
void tracker<T>::learn(const verdict& block, const tracking_options& options) {
    if (block.score >= options.least_score) {
        d_model.carrier = d_block.carrier;
        d_model.noise = block.idle ? d_block.noise : updated_noise(d_block.noise, block.sums);
        if (!block.idle && options.adapt) {
            adapt(block.sums);
        }
        if (!block.idle) {
            d_input.learn(d_block, d_model);
        }
    }
    d_block.noise = d_model.noise;
    if (block.idle || block.score < d_setup.symbols.noise_score) {
        d_baseline_wander.forget();
        d_gain_wander.forget();
    }
}

template <class T>
void tracker<T>::adapt(const residual_sums<T>& sums) {
    const T error = d_setup.judge.errors(d_block.y(), d_block.decisions.all(), d_block.weights.all(),
                                         sums.gain_error(), d_block.turn(), block_symbols, d_errors.all());
    d_model.bias += level_gain * (error / (sums.weight + prior_symbols) + d_baseline_wander.typical());
    d_model.fitted_symbols = std::min(d_model.fitted_symbols + block_symbols, most_fitted_symbols);
    d_stepper.watch(d_block.decisions.all());
    d_stepper.step(d_block.rows, d_errors.all(), sums.error_power, d_position, d_model);
    const float gain_error = std::real(sums.along) / (sums.symbol_power + prior_symbols) +
                             std::real(d_gain_wander.typical());
    amplify<T>(d_setup.ops, d_model,
               1 + level_gain * std::clamp(gain_error, -largest_gain_error, largest_gain_error));
}

template <class T>
void tracker<T>::slide_taps() {
    if (!d_detector->mid_event() && d_stepper.balance(d_model)) {
        d_detector->restart();
        d_input.reload();
    }
}

template class tracker<float>;
template class tracker<cfloat>;

} // namespace gr::correntropy::dsp
