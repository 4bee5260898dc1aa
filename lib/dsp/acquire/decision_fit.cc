// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/acquire/decision_fit.h"

#include "dsp/core/level.h"

namespace gr::correntropy::dsp {
namespace {

// Weights shorten a step. It is lengthened again, but by no more than this.
constexpr float longest_step = 2.5F;
// Wrong decisions hide part of the error, so with the eye closed a step is this much longer again.
constexpr float closed_eye_boost = 2;
// The weighted mean of Gaussian errors' power falls short of the true one by this factor.
constexpr float weighted_noise_bias = 1.35F;
// A step that gains less than these has stalled.
constexpr float least_score_gain = 1e-3F;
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
    if (kind == targets::decided) {
        setup.judge.decide(setup.symbols.points, fit.outputs.all(), count, fit.symbols.all(), {});
    }
    fit.sums = setup.judge.weigh(fit.outputs.all(), fit.symbols.all(), fit.excess_variance.all(), count,
                                 setup.symbols.widths(fit.model.noise), fit.weights.all());
}

/// One step of everything in the model, from the last comparison.
template <class T>
void correct(const window<T>& input, candidate<T>& fit, targets kind, span<T> errors, fit_tools<T>& tools) {
    const link_setup<T>& setup = input.setup();
    const residual_sums<T>& sums = fit.sums;
    link_model<T>& model = fit.model;
    const int count = input.count();
    const float weight = sums.weight + 1;
    model.bias += setup.judge.errors(fit.outputs.all(), fit.symbols.all(), fit.weights.all(),
                                     sums.gain_error(), fit.turn.all(), count, errors) / weight;
    if (fit.free_taps > 0) {
        const float closed = std::clamp((1 - fit.score()) / (1 - setup.symbols.noise_score), 0.0F, 1.0F);
        const float boost = kind == targets::decided ? closed_eye_boost : 0;
        tools.descend(input, errors,
                      std::min(float(count) / weight, longest_step) * (1 + boost * power(closed * closed)), model);
    }
    // Dividing by the projection onto the symbols leaves the output unbiased.
    const float symbol_power = sums.symbol_power + 1e-3F;
    const T projection = 1.0F - sums.along / symbol_power;
    amplify<T>(setup.ops, model, conjugate(projection) / std::max(power(projection), 0.1F));
    if constexpr (is_complex<T>) {
        const double time_variance = (double(count) * count + frequency_prior) / 12;
        const double change = -sums.slope / (symbol_power * time_variance);
        model.carrier.frequency += change;
        model.carrier.phase -= change * (count - 1) / 2;
    }
    model.noise = std::clamp(weighted_noise_bias * sums.error_power / weight,
                             std::max(model.noise / 4, least_noise), 1.0F);
}

} // namespace

template <class T>
candidate<T> decide(const window<T>& input, equalized<T> fit) {
    candidate<T> decided(std::move(fit));
    compare(input.setup(), decided, targets::decided);
    return decided;
}

template <class T>
candidate<T> evaluate(const window<T>& input, link_model<T> model, fit_tools<T>& tools) {
    equalized<T> fit(input, std::move(model));
    tools.filter(input, fit.model, fit.filtered.all());
    input.excess_variance(fit.model, fit.excess_variance.all());
    return decide(input, std::move(fit));
}

template <class T>
candidate<T> find_carrier(const window<T>& input, equalized<T> fit, [[maybe_unused]] fit_tools<T>& tools) {
    const link_setup<T>& setup = input.setup();
    candidate<T> turned(std::move(fit));
    // As wide as the noise can be while decisions are still mostly right.
    turned.model.noise = power(setup.symbols.points.spacing()) / 8;
    if constexpr (is_complex<T>) {
        carrier_search& search = tools.carrier();
        carrier& wave = turned.model.carrier;
        tools.charge(input.count(), 2);
        const auto found = search.blind(turned.filtered.all(), turned.excess_variance.all());
        wave.frequency = found.frequency;
        const double first = found.phase - found.frequency * double(input.count() - 1) / 2;
        std::pair<float, double> best{-1, first};
        for (int n = 0; n < search.harmonic() / setup.symbols.symmetry; ++n) {
            wave.phase = first + 2 * M_PI * n / search.harmonic();
            compare(setup, turned, targets::decided);
            best = std::max(best, {turned.score(), wave.phase});
        }
        if (std::exchange(wave.phase, best.second) == best.second) {
            return turned;
        }
    }
    compare(setup, turned, targets::decided);
    return turned;
}

template <class T>
candidate<T> refine(const window<T>& input, candidate<T> fit, int free_taps, int steps, fit_tools<T>& tools) {
    // Long windows are for eyes that open slowly.
    const int patience = 2 + input.count() / 1000;
    fit.free_taps = tools.free_taps(input, fit.model, free_taps);
    buffer<T> errors(input.count());
    for (int done = 0, stalls = 0; done < steps && stalls < patience; ++done) {
        const float score = fit.score();
        const float noise = fit.model.noise;
        correct(input, fit, targets::decided, errors.all(), tools);
        tools.filter(input, fit.model, fit.filtered.all());
        if (fit.free_taps > 0 && done % steps_between_variances == 0) {
            input.excess_variance(fit.model, fit.excess_variance.all());
        }
        compare(input.setup(), fit, targets::decided);
        const bool stalled = fit.score() < score + least_score_gain && fit.model.noise > least_noise_ratio * noise;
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
            fit.model.carrier.frequency = tools.carrier().trained(fit.filtered.all(), fit.symbols.all()).frequency;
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
            correct(input, fit, targets::known, errors.all(), tools);
        }
    }
    return fit;
}

#define CORRENTROPY_INSTANTIATE(T) \
    template candidate<T> decide(const window<T>&, equalized<T>); \
    template candidate<T> evaluate(const window<T>&, link_model<T>, fit_tools<T>&); \
    template candidate<T> find_carrier(const window<T>&, equalized<T>, fit_tools<T>&); \
    template candidate<T> refine(const window<T>&, candidate<T>, int, int, fit_tools<T>&); \
    template candidate<T> fit_known(const window<T>&, link_model<T>, const T*, int, int, fit_tools<T>&);
CORRENTROPY_INSTANTIATE(float)
CORRENTROPY_INSTANTIATE(cfloat)

} // namespace gr::correntropy::dsp
