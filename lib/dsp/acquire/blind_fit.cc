// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/acquire/blind_fit.h"

#include "dsp/core/level.h"

namespace gr::correntropy::dsp {
namespace {

// The share of a full Newton step that is taken, and the least curvature that it assumes.
constexpr float damping = 0.8F;
constexpr float least_curvature = 0.6F;
constexpr float settled_kurtosis = 5e-4F;
constexpr int blind_steps_between_variances = 3;

/// Constant modulus alone would gladly put one symbol on each axis. This term rewards outputs that
/// lie on a line, however it is turning.
class line_reward {
public:
    line_reward(const array_ops<cfloat>& ops, int count)
        : d_ops(ops), d_outputs(count), d_squares(count), d_turn(count) {}

    /// Adds to the errors, and returns |E y^2|^2, which the kurtosis then overstates.
    float add(const equalized<cfloat>& fit, float gain, span<cfloat> errors,
              fit_tools<cfloat>& tools) {
        const int count = d_outputs.size();
        tools.spent += 2 * count;
        d_ops.scale(gain, fit.filtered.all(), d_outputs.all(), count);
        if (!std::exchange(d_has_turn, true)) {
            const auto found = tools.carrier().blind(d_outputs.all(), fit.excess_variance.all(), 1);
            d_ops.phasors(0, 2 * found.frequency, d_turn.all(), count);
        }
        d_ops.multiply(d_outputs.all(), d_outputs.all(), d_squares.all(), count);
        const cfloat square =
            d_ops.dot(d_squares.all(), d_turn.all(), count) / d_ops.energy(d_outputs.all(), count);
        for (int k = 0; k < count; ++k) {
            const cfloat pull =
                square * d_turn[k] * conjugate(d_outputs[k]) - power(square) * d_outputs[k];
            errors.set(k, errors[k] + pull / (1 + blind_distrust * fit.excess_variance[k]));
        }
        return power(square);
    }

private:
    const array_ops<cfloat>& d_ops;
    buffer<cfloat> d_outputs;
    buffer<cfloat> d_squares;
    buffer<cfloat> d_turn;
    bool d_has_turn = false;
};

} // namespace

template <class T>
link_model<T> blind_start(const window<T>& input, unsigned attempt) {
    constexpr float second_tap_size = 0.6F;
    constexpr double golden_angle = 2.4; // its multiples never repeat
    const int n = attempt == 0 ? 0 : int((attempt - 1) % 128);
    const int turns = n / 2;
    const auto angle = float(M_PI + turns * (is_complex<T> ? golden_angle : M_PI));
    return input.centre_tap((n % 2 == 0 ? -1 : 1) * input.setup().layout.sps,
                            as_sample<T>(std::polar(attempt == 0 ? 0 : second_tap_size, angle)));
}

template <class T>
equalized<T> open_eye(const window<T>& input, link_model<T> start, int free_taps, int steps,
                      fit_tools<T>& tools) {
    const link_setup<T>& setup = input.setup();
    const alphabet<T>& symbols = setup.symbols;
    const int count = input.count();
    // The cost curves by the gap between the kurtosis of noise and that of the symbols.
    const float curvature = gaussian_kurtosis<T> + symbols.impropriety - symbols.points.modulus();
    const float ceiling = kurtosis_scale<T>::ceiling(symbols);

    equalized<T> fit(input, std::move(start));
    fit.free_taps = tools.free_taps(input, fit.model, free_taps);
    buffer<T> errors(count);
    std::optional<line_reward> line;
    float last_kurtosis = std::numeric_limits<float>::infinity();
    for (int done = 0;; ++done) {
        tools.filter(input, fit.model, fit.filtered.all());
        if (done % blind_steps_between_variances == 0) {
            input.excess_variance(fit.model, fit.excess_variance.all());
        }
        const float energy = setup.ops.energy(fit.filtered.all(), count);
        const auto [mean_power, kurtosis] =
            setup.judge.modulus_errors(fit.filtered.all(), fit.excess_variance.all(), count,
                                       ceiling * energy / float(count) + least_power, errors.all());
        const float gain = 1 / std::sqrt(mean_power);
        amplify<T>(setup.ops, fit.model, gain);
        fit.kurtosis = kurtosis;
        if constexpr (is_complex<T>) {
            if (!symbols.fills_plane()) {
                fit.kurtosis -= (line ? *line : line.emplace(setup.ops, count))
                                    .add(fit, gain, errors.all(), tools);
            }
        }
        if (done == steps || std::abs(last_kurtosis - fit.kurtosis) < settled_kurtosis) {
            setup.ops.scale(gain, fit.filtered.all(), fit.filtered.all(), count);
            return fit;
        }
        last_kurtosis = fit.kurtosis;
        tools.descend(input, errors.all(), damping / std::max(curvature, least_curvature),
                      fit.model);
    }
}

template link_model<float> blind_start(const window<float>&, unsigned);
template link_model<cfloat> blind_start(const window<cfloat>&, unsigned);
template equalized<float> open_eye(const window<float>&, link_model<float>, int, int,
                                   fit_tools<float>&);
template equalized<cfloat> open_eye(const window<cfloat>&, link_model<cfloat>, int, int,
                                    fit_tools<cfloat>&);

} // namespace gr::correntropy::dsp
