// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/acquire/decision_fit.h"

#include "dsp/core/level.h"

namespace gr::correntropy::dsp {
namespace {

// Weights shorten a step. It is lengthened again, but by no more than this.
constexpr float longest_step = 2.5F;
// Soft decisions hide part of the error, and Newton's step makes up for that, within reason.
constexpr float least_efficiency = 0.2F;
// A step that gains less than these has stalled.
constexpr float least_evidence_gain = 2e-3F; // for each symbol
constexpr float least_noise_ratio = 0.95F;
constexpr int steps_between_variances = 3;
// Fewer known symbols give a worse frequency than none.
constexpr int fewest_for_frequency = 24;
// Added to a short window's squared length, so that it moves the frequency only a little.
constexpr double frequency_prior = 200;

enum class targets { decided, known };

/// Takes the carrier off, and weighs the outputs against their symbols.
template <class T>
void compare(const link_setup<T>& setup, candidate<T>& fit, targets kind) {
    const int count = fit.outputs.size();
    const carrier& wave = fit.model.carrier;
    setup.ops.phasors(float(-wave.phase), float(-wave.frequency), fit.turn.all(), count);
    setup.ops.multiply(fit.filtered.all(), fit.turn.all(), fit.outputs.all(), count);
    const output_law<T> law = fit.model.law(setup.symbols);
    fit.sums = kind == targets::decided
                   ? setup.judge.compare(law, fit.outputs.all(), fit.excess_variance.all(), count,
                                         fit.judged())
                   : setup.judge.compare_known(law, fit.outputs.all(), fit.excess_variance.all(),
                                               count, fit.judged());
}

/// Multiplies the model's gain and its outputs.
template <class T>
void amplify_fit(const array_ops<T>& ops, equalized<T>& fit, float gain) {
    amplify<T>(ops, fit.model, gain);
    ops.scale(gain, fit.filtered.all(), fit.filtered.all(), fit.filtered.size());
}

/// One step of everything in the model, from the last comparison.
template <class T>
void correct(const window<T>& input, candidate<T>& fit, span<T> errors, fit_tools<T>& tools) {
    const link_setup<T>& setup = input.setup();
    const residual_sums<T>& sums = fit.sums;
    link_model<T>& model = fit.model;
    const int count = input.count();
    const float weight = sums.weight + 1;
    model.bias +=
        setup.judge.errors(fit.outputs.all(), fit.symbols.all(), fit.weights.all(),
                           sums.terms(setup.symbols.line), fit.turn.all(), count, errors) /
        weight;
    const float haste = 1 / std::max(sums.efficiency(), least_efficiency);
    if (fit.free_taps > 0) {
        tools.descend(input, errors, std::min(float(count) / weight, longest_step) * haste, model);
    }
    if constexpr (is_complex<T>) {
        const double slope =
            std::max(sums.phase_slope(model.noise), least_efficiency / 2 * sums.symbol_power) +
            1e-3;
        const double time_variance = (double(count) * count + frequency_prior) / 12;
        const double change = -sums.slope / (slope * time_variance);
        model.carrier.frequency += change;
        model.carrier.phase -= std::imag(sums.along) / slope + change * (count - 1) / 2;
    }
    // One step of expectation maximisation splits the outputs' power into symbols and noise.
    const float size = std::max(1 - sums.shortfall(1e-3F), 0.3F);
    const float symbol_power = (sums.symbol_power + sums.uncertainty) / weight;
    const float settled =
        std::max(sums.noise() - power(1 - size) * symbol_power, 0.0F) / power(size);
    // The split is slow to move where decisions are soft, so it is taken further.
    const float noise =
        std::clamp(settled * std::pow(settled / model.noise + 1e-9F, std::min(haste - 1, 2.5F) / 2),
                   model.noise / 4, 4 * model.noise);
    amplify<T>(setup.ops, model,
               std::sqrt((symbol_power + (haste > 1 ? noise : settled) + 1e-9F) /
                         (symbol_power + settled + 1e-9F)) /
                   size);
    model.noise = std::clamp(noise, least_noise, most_noise);
}

} // namespace

template <class T>
candidate<T> evaluate(const window<T>& input, link_model<T> model, fit_tools<T>& tools) {
    equalized<T> fit(input, std::move(model));
    tools.filter(input, fit.model, fit.filtered.all());
    input.excess_variance(fit.model, fit.excess_variance.all());
    candidate<T> decided(std::move(fit));
    compare(input.setup(), decided, targets::decided);
    return decided;
}

template <class T>
candidate<T> find_carrier(const window<T>& input, equalized<T> fit, fit_tools<T>& tools) {
    const link_setup<T>& setup = input.setup();
    candidate<T> turned(std::move(fit));
    // At least as wide as the noise can be while decisions are still mostly right.
    const float noise = tools.kurtosis().least_noise(turned.kurtosis, input.count());
    turned.model.noise =
        std::max(noise, power(setup.symbols.points.spacing()) / 12 * half_dimensions<T>);
    if constexpr (is_complex<T>) {
        carrier& wave = turned.model.carrier;
        tools.charge(input.count(), 2);
        const auto found =
            tools.carrier().blind(turned.filtered.all(), turned.excess_variance.all(), noise);
        amplify_fit(setup.ops, turned, std::sqrt(1 + noise));
        wave.frequency = found.frequency;
        turned.line_strength = found.strength;
        const double first = found.phase - found.frequency * double(input.count() - 1) / 2;
        std::pair<float, double> best{-no_limit, first};
        for (int n = 0; n < found.harmonic / setup.symbols.symmetry; ++n) {
            wave.phase = first + 2 * M_PI * n / found.harmonic;
            compare(setup, turned, targets::decided);
            best = std::max(best, {turned.sums.evidence, wave.phase});
        }
        if (std::exchange(wave.phase, best.second) == best.second) {
            return turned;
        }
    } else {
        amplify_fit(setup.ops, turned, std::sqrt(1 + noise));
    }
    compare(setup, turned, targets::decided);
    return turned;
}

template <class T>
std::optional<candidate<T>> find_shaping(const window<T>& input, const candidate<T>& fit,
                                         fit_tools<T>& tools) {
    const link_setup<T>& setup = input.setup();
    const std::vector<shaping>& shapings = setup.symbols.shapings;
    const float spacing = power(setup.symbols.points.spacing()) * half_dimensions<T>;
    std::optional<candidate<T>> best;
    candidate<T> trial = fit;
    float output_power = fit.sums.output_power() / (fit.sums.weight + 1) + least_noise;
    for (int prior = 0; prior < int(shapings.size()); ++prior) {
        // With the eye open, and with it closed.
        for (const float noise : {spacing / 10, spacing / 3}) {
            amplify_fit(setup.ops, trial,
                        std::sqrt((shapings[prior].power + noise) / output_power));
            output_power = shapings[prior].power + noise;
            trial.model.prior = prior;
            trial.model.noise = noise;
            tools.charge(input.count(), 1);
            compare(setup, trial, targets::decided);
            if (prior != fit.model.prior &&
                trial.sums.evidence > (best ? *best : fit).sums.evidence) {
                best = trial;
            }
        }
    }
    return best;
}

template <class T>
float evidence_for(const link_setup<T>& setup, const candidate<T>& fit) {
    const output_law<T> law = fit.model.law(setup.symbols);
    const float reach = 2 * power(setup.symbols.points.peak() + 3 * std::sqrt(law.noise));
    const moment_sums<T> sums = setup.ops.moments(fit.outputs.all(), fit.outputs.size(), 0, reach);
    const float count = float(sums.count) + 1e-3F;
    const float second = sums.second / count / (law.prior.power + law.noise);
    const float variance =
        std::max(second - power(sums.first / count) / (law.prior.power + law.noise), least_noise);
    return fit.sums.evidence - half_dimensions<T> * count * (second - 1 - std::log(variance));
}

template <class T>
float evidence_for_carrier(const link_setup<T>& setup, const candidate<T>& fit) {
    candidate<T> turned = fit;
    turned.model.carrier.phase += M_PI / setup.symbols.symmetry;
    compare(setup, turned, targets::decided);
    return setup.judge.support(fit.ratios.all(), turned.ratios.all(), fit.outputs.size(),
                               turned.weights.all());
}

template <class T>
candidate<T> refine(const window<T>& input, candidate<T> fit, int free_taps, int steps,
                    fit_tools<T>& tools) {
    // Long windows are for eyes that open slowly.
    const int patience = 2 + input.count() / 1000;
    fit.free_taps =
        tools.free_taps(input, fit.model, std::max(free_taps, free_taps > 0 ? fit.free_taps : 0));
    buffer<T> errors(input.count());
    for (int done = 0, stalls = 0; done < steps && stalls < patience; ++done) {
        const float evidence = fit.sums.evidence;
        const float noise = fit.model.noise;
        correct(input, fit, errors.all(), tools);
        tools.filter(input, fit.model, fit.filtered.all());
        if (fit.free_taps > 0 && done % steps_between_variances == 0) {
            input.excess_variance(fit.model, fit.excess_variance.all());
        }
        compare(input.setup(), fit, targets::decided);
        const bool stalled =
            fit.sums.evidence < evidence + least_evidence_gain * float(input.count()) &&
            fit.model.noise > least_noise_ratio * noise;
        stalls = stalled ? stalls + 1 : 0;
    }
    return fit;
}

template <class T>
candidate<T> fit_known(const window<T>& input, link_model<T> start, const T* known, int free_taps,
                       int steps, fit_tools<T>& tools) {
    const link_setup<T>& setup = input.setup();
    const int count = input.count();
    candidate<T> fit(equalized<T>(input, std::move(start)));
    fit.free_taps = tools.free_taps(input, fit.model, free_taps);
    setup.ops.split(known, count, fit.symbols.all());
    tools.filter(input, fit.model, fit.filtered.all());
    if constexpr (is_complex<T>) {
        if (count >= fewest_for_frequency) {
            fit.model.carrier.frequency =
                tools.carrier().trained(fit.filtered.all(), fit.symbols.all()).frequency;
        }
    }
    fit.model.noise = 1;
    compare(setup, fit, targets::known);
    amplify<T>(setup.ops, fit.model,
               setup.ops.dot(fit.symbols.all(), fit.outputs.all(), count) /
                   (setup.ops.energy(fit.outputs.all(), count) + least_power));
    buffer<T> errors(count);
    for (int done = 0; done <= steps; ++done) {
        tools.filter(input, fit.model, fit.filtered.all());
        input.excess_variance(fit.model, fit.excess_variance.all());
        compare(setup, fit, targets::known);
        if (done < steps) {
            correct(input, fit, errors.all(), tools);
        }
    }
    return fit;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define CORRENTROPY_INSTANTIATE(T)                                                                 \
    template std::optional<candidate<T>> find_shaping(const window<T>&, const candidate<T>&,       \
                                                      fit_tools<T>&);                              \
    template float evidence_for(const link_setup<T>&, const candidate<T>&);                        \
    template float evidence_for_carrier(const link_setup<T>&, const candidate<T>&);                \
    template candidate<T> evaluate(const window<T>&, link_model<T>, fit_tools<T>&);                \
    template candidate<T> find_carrier(const window<T>&, equalized<T>, fit_tools<T>&);             \
    template candidate<T> refine(const window<T>&, candidate<T>, int, int, fit_tools<T>&);         \
    template candidate<T> fit_known(const window<T>&, link_model<T>, const T*, int, int,           \
                                    fit_tools<T>&);
// NOLINTEND(bugprone-macro-parentheses)
CORRENTROPY_INSTANTIATE(float)
CORRENTROPY_INSTANTIATE(cfloat)
#undef CORRENTROPY_INSTANTIATE

} // namespace gr::correntropy::dsp
