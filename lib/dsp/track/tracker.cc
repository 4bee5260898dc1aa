// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/track/tracker.h"

#include "dsp/detect/impulse_remover.h"

namespace gr::correntropy::dsp {
namespace {

constexpr float level_gain = gain_for(640.0 / 3);
constexpr float noise_gain = gain_for(320);
constexpr float largest_gain_error = 0.5F;
// A block whose noise has grown by more than this is another signal, or none.
constexpr float largest_noise_step = 4;
// With fewer outputs than this near a point, repairs would only be guesses.
constexpr float fewest_inliers = 0.15F * block_symbols;
constexpr int most_fitted_symbols = 1 << 20;

} // namespace

template <class T>
tracker<T>::tracker(const link_setup<T>& setup)
    : d_setup(setup), d_model(setup.layout), d_block(setup), d_errors(block_symbols),
      d_scratch(block_symbols), d_over_noise(block_symbols), d_over_spin(block_symbols),
      d_unused(block_symbols), d_ratios(block_symbols), d_input(setup), d_carrier(setup),
      d_baseline_wander(setup.ops), d_gain_wander(setup.ops),
      d_detector(std::make_unique<impulse_remover<T>>(setup)), d_stepper(setup) {}

template <class T>
void tracker<T>::start(const hypothesis<T>& found, symbol_index position) {
    d_model = found.model;
    d_position = position;
    d_fitted_first = found.first;
    // A proved model's taps come from decisions, and have more to learn from the same symbols.
    d_fitted_end = found.proved ? position : found.end;
    d_input.start(d_model);
    d_carrier.start(d_model, int(found.end - found.first), position);
    d_baseline_wander.clear();
    d_gain_wander.clear();
    d_detector->restart();
    d_stepper.start(found.proved);
    if (d_model.sequence) {
        // Training may have turned the taps.
        const channel_model<T>& channel = d_model.sequence->channel;
        const T gain = response_through(d_setup.layout, d_model, channel, 0);
        if (const T turn = d_setup.symbols.nearest_turn(-std::arg(gain)); turn != T(1)) {
            plan_sequences(d_setup, channel.seen_as(0, turn), d_model);
        }
        (d_sequences ? *d_sequences : d_sequences.emplace(d_setup, false)).start(d_model, position);
    }
}

template <class T>
output_law<T> tracker<T>::law() const {
    return d_model.sequence ? d_setup.symbols.law(d_setup.symbols.shapings[d_model.prior],
                                                  d_model.sequence->feedback_noise())
                            : d_model.law(d_setup.symbols);
}

/// Goes over to the linear taps once they are good enough. They give the same symbol at the same
/// time, so nothing slips.
template <class T>
bool tracker<T>::keeps_sequences(const tracking_options& options) {
    if (!d_model.sequence) {
        return false;
    }
    if (!options.linear &&
        (!options.adapt ||
         sequences_pay(d_setup.symbols, d_model.noise, d_model.sequence->feedback_noise(), true))) {
        return true;
    }
    hypothesis<T> linear{d_model, 0, 0, d_position - d_model.fitted_symbols, d_position};
    plan_sequences(d_setup, d_model.sequence->channel, linear.model);
    linear.model.sequence.reset();
    start(linear, d_position);
    return false;
}

template <class T>
block_report tracker<T>::judge_next(const sample_store<T>& input, const tracking_options& options) {
    equalize(input);
    const bool steady = d_carrier.follow(d_block, d_position);
    if (options.adapt) {
        follow_wander();
    }
    residual_sums<T> sums = compare_with_own_noise();
    const detection found = d_detector->detect(d_block, d_model, sums.weight > fewest_inliers);
    if (found.changed) {
        sums = d_block.compare(d_block.law());
    }
    block_report report = weigh_evidence(sums);
    report.holds = content_of<T>(d_setup.ops, d_block.y().first(block_symbols));
    report.taught = report.over_noise.total >= options.least_support;
    report.slipped = report.taught && !steady;
    report.impulses = found.impulses;
    report.efficiency = sums.efficiency();
    learn(report, sums, options.adapt);
    return report;
}

template <class T>
void tracker<T>::equalize(const sample_store<T>& input) {
    d_input.load(input, d_position, d_model, d_detector->impulsive(), d_block);
    d_block.noise = d_model.noise;
    d_block.prior = d_setup.symbols.shapings[d_model.prior];
    filter_rows(d_setup, d_model, d_block.rows, 0, d_block.filtered.all());
}

/// Hands `kind` the errors times conj(`against`). True if it then has a correction.
template <class T>
bool tracker<T>::measure_wander(wander<T>& kind, view<T> against) {
    if (!kind.wants_block()) {
        return false;
    }
    constexpr int count = block_symbols + wander<T>::reach;
    const residual_sums<T> sums = d_block.compare(d_block.law().widened(), count);
    // Soft decisions fall short of the outputs by their own uncertainty, which is no error.
    const float shrinkage = 1 - sums.uncertainty / (sums.symbol_power + sums.uncertainty + 1e-3F);
    d_setup.judge.errors(d_block.y(), d_block.decisions.all(), d_block.weights.all(),
                         {shrinkage, 0}, against, count, kind.errors());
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

/// Catches up with a sudden change of noise, which must not be taken for impulses.
template <class T>
residual_sums<T> tracker<T>::compare_with_own_noise() {
    constexpr float sudden = 3;
    residual_sums<T> sums = d_block.compare(d_block.law());
    if (sums.weight > 0.5F * block_symbols && sums.noise() * sudden < d_block.noise) {
        d_block.noise = std::max(sums.noise(), least_noise);
    } else if (sums.weight < 0.75F * block_symbols) {
        // Gaussian errors put about 65% of the distances below their power.
        constexpr int too_few = block_symbols / 8;
        d_setup.judge.decide(d_setup.symbols.points, d_block.y(), block_symbols, d_scratch.all(),
                             d_unused.all());
        while (d_block.noise < largest_noise_step * d_model.noise &&
               d_setup.ops.count_below(d_unused.all(), block_symbols, d_block.noise) < too_few) {
            d_block.noise *= 2;
        }
    }
    return d_block.noise == d_model.noise ? sums : d_block.compare(d_block.law());
}

template <class T>
block_report tracker<T>::weigh_evidence(const residual_sums<T>& sums) {
    block_report report{};
    report.evidence = sums.evidence;
    report.over_noise = {
        d_over_noise.all(),
        d_setup.judge.support(d_block.ratios.all(), {}, block_symbols, d_over_noise.all())};
    report.over_spin = report.over_noise;
    // Points that stand apart can't be hit by spinning ones either.
    if (const output_law<T> law = d_block.law(); is_complex<T> && !law.separated()) {
        d_setup.ops.scale(d_setup.symbols.half_turn(), d_block.y(), d_scratch.all(), block_symbols);
        d_setup.judge.compare(law, d_scratch.all(), {}, block_symbols,
                              {d_errors.all(), d_unused.all(), d_ratios.all()});
        report.over_spin = {d_over_spin.all(),
                            d_setup.judge.support(d_block.ratios.all(), d_ratios.all(),
                                                  block_symbols, d_over_spin.all())};
    }
    return report;
}

template <class T>
void tracker<T>::learn(const block_report& block, const residual_sums<T>& sums, bool adapting) {
    const bool data = block.holds == content::data;
    if (block.taught) {
        d_carrier.accept();
        d_model.carrier = d_block.carrier;
    }
    // What came before the fitted symbols may be a preamble, which would only spoil the model.
    if (block.taught && data && d_position + block_symbols / 2 > d_fitted_first) {
        d_model.noise = std::clamp(d_block.noise + noise_gain * (sums.noise() - d_block.noise),
                                   least_noise, most_noise);
        if (adapting) {
            adapt(sums);
        }
        d_input.learn(d_block, d_model);
    } else {
        d_baseline_wander.forget();
        d_gain_wander.forget();
    }
}

template <class T>
void tracker<T>::adapt(const residual_sums<T>& sums) {
    const T error = d_setup.judge.errors(d_block.y(), d_block.decisions.all(),
                                         d_block.weights.all(), sums.terms(d_setup.symbols.line),
                                         d_block.turn(), block_symbols, d_errors.all());
    d_model.bias +=
        level_gain * (error / (sums.weight + prior_symbols) + d_baseline_wander.typical());
    d_stepper.watch(d_block, sums, d_model);
    // Sure decisions can be gone over again, but soft ones would only overfit.
    if (d_position + block_symbols / 2 > d_fitted_end || sums.uncertainty == 0) {
        d_stepper.step(d_block.rows, d_errors.all(), sums.error_power, d_model);
        d_model.fitted_symbols =
            std::min(d_model.fitted_symbols + block_symbols, most_fitted_symbols);
    }
    const float gain_error = sums.shortfall(prior_symbols) + std::real(d_gain_wander.typical());
    amplify<T>(d_setup.ops, d_model,
               1 + level_gain * std::clamp(gain_error, -largest_gain_error, largest_gain_error));
}

template <class T>
void tracker<T>::emit(const block_report& block, const tracking_options& options,
                      const output_rows<T>& out) {
    d_detector->emit(d_block, !options.remove_impulses, out.reliability, out.variance);
    d_setup.ops.join(d_block.y(), block_symbols, d_setup.symbols.scale, d_setup.symbols.centre,
                     out.values);
    d_position += block_symbols;
    const bool adapted = options.adapt && block.taught && block.holds == content::data;
    if (adapted && !d_detector->mid_event() && d_stepper.balance(d_model)) {
        d_detector->restart();
        d_input.reload();
    }
}

template class tracker<float>;
template class tracker<cfloat>;

} // namespace gr::correntropy::dsp
