// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/auto/tracker.h"

#include "dsp/auto/data_checks.h"
#include "dsp/auto/level.h"
#include "dsp/auto/polyphase.h"

#include <tuple>

namespace gr::correntropy::dsp {
namespace {

// The share of each block's measured error that is corrected.
constexpr float phase_gain = 0.6F;
constexpr float frequency_gain = 0.2F;
constexpr float level_gain = 0.3F;
constexpr float noise_gain = 0.2F;

// Input samples this far above the usual block peak, in power, are impulses. The lower ratio
// would harm a link that has none.
constexpr float blanking_ratio = 2.0F;
constexpr float eager_blanking_ratio = 1.25F;

} // namespace

template <class T>
tracker<T>::tracker(const array_ops<T>& ops, const alphabet<T>& symbols, const tap_layout& layout)
    : d_ops(ops), d_symbols(symbols), d_layout(layout), d_margin(layout.stride),
      d_row_length(block_outputs + layout.span - 1), d_remover(ops, symbols, layout),
      d_baseline(ops), d_flutter(ops), d_stepper(ops, layout), d_model(layout),
      d_rows(layout.sps, planar_buffer<T>(d_row_length + layout.stride)), d_filtered(block_outputs),
      d_turn(block_outputs + 3 * d_margin), d_output(block_outputs + 3 * d_margin),
      d_decisions(block_outputs), d_errors(block_symbols), d_distances(block_outputs),
      d_weights(block_outputs), d_zeroed(d_row_length) {}

template <class T>
void tracker<T>::start(const model<T>& fitted, symbol_index position) {
    d_model = fitted;
    d_anchor = position < fitted.epoch
                   ? std::optional(carrier_at{fitted.epoch, fitted.phase, fitted.frequency})
                   : std::nullopt;
    d_position = position;
    d_primed = false;
    d_remover.clear();
    d_baseline.clear();
    d_flutter.clear();
    d_stepper.start(fitted);
    d_input_power = 1;
    d_input_peak = std::max(is_complex<T> ? 3.5F : 5.0F, 1.5F * power(d_symbols.points.peak()));
    d_input_mean = 0;
}

/// Scales `count` symbols of input into the rows from index `first`, and shrinks the outliers.
template <class T>
void tracker<T>::load(const history<T>& input, int first, int count) {
    const float limit =
        (d_remover.impulsive() ? eager_blanking_ratio : blanking_ratio) * d_input_peak;
    for (int phase = 0; phase < d_layout.sps; ++phase) {
        const planar<T> raw = input.at(phase, d_position + d_model.slide - d_layout.past + first);
        const planar<T> row = d_rows[phase].view() + first;
        const float* zeroed = d_zeroed.view().re;
        int left =
            d_ops.normalise(raw, count, d_model.dc, d_model.scale, limit, row, d_zeroed.view().re);
        for (int k = 0; left > 0; ++k, --left) {
            k += d_ops.find_above(zeroed + k, count - k, 0);
            const T scaled = (raw[k] - d_model.dc) * d_model.scale;
            const bool erased = !usable(scaled);
            // Continuous at the limit, so a sample that was only large comes to no harm.
            row.set(k, erased ? T{} : scaled * power(limit / power(scaled)));
            d_remover.add_blanked(phase, first + k - d_layout.past, erased ? T{} : scaled - row[k],
                                  erased);
        }
    }
}

template <class T>
void tracker<T>::predict_carrier() {
    // A preamble before the fitted window may have led the loop astray.
    if (d_anchor && d_position + block_symbols / 2 > d_anchor->epoch) {
        d_model.epoch = d_anchor->epoch;
        d_model.phase = d_anchor->phase;
        d_model.frequency = d_anchor->frequency;
        d_anchor.reset();
    }
    if constexpr (is_complex<T>) {
        d_model.phase = std::remainder(d_model.phase_at(d_position), 2 * M_PI);
    }
    d_model.epoch = d_position;
}

template <class T>
void tracker<T>::turn_outputs() {
    d_ops.phasors(float(d_model.frequency * d_margin - d_model.phase), float(-d_model.frequency),
                  d_turn.view(), block_outputs + 2 * d_margin);
    d_ops.multiply(d_filtered.view(), turn(), y(), block_outputs);
}

template <class T>
void tracker<T>::decide(int count) {
    d_ops.decide(d_symbols.points, y(), count, d_decisions.view(), d_distances.view().re);
}

template <class T>
residual_sums<T> tracker<T>::weigh(float least_width, int count) {
    kernel_widths widths = d_symbols.widths(d_model.noise);
    widths.weight = std::max(widths.weight, least_width);
    return d_ops.weigh(y(), d_decisions.view(), nullptr, count, widths, d_weights.view().re);
}

/// Hands `kind` the errors times conj(`against`). True if it then has a correction.
template <class T>
bool tracker<T>::measure_wander(wander<T>& kind, planar<T> against) {
    if (!kind.wants_block()) {
        return false;
    }
    constexpr int count = block_symbols + wander<T>::reach;
    decide(count);
    weigh(power(d_symbols.points.spacing() / 2), count);
    d_ops.errors(y(), d_decisions.view(), d_weights.view().re, 0, against, count, kind.errors());
    return kind.estimate();
}

template <class T>
void tracker<T>::follow_wander() {
    const planar<T> filtered = d_filtered.view();
    const auto add = [&](planar<T> correction) {
        d_ops.combine(1, filtered, 1, correction, filtered, block_outputs);
        d_ops.multiply(filtered, turn(), y(), block_outputs);
    };
    if (measure_wander(d_baseline, turn())) {
        add(d_baseline.correction());
    }
    if (measure_wander(d_flutter, d_decisions.view())) {
        d_ops.multiply(d_flutter.correction(), filtered, d_flutter.correction(), block_outputs);
        add(d_flutter.correction());
    }
}

/// Catches up with a sudden change of noise, which must not be taken for impulses.
template <class T>
void tracker<T>::rescale_noise() {
    const float* distances = d_distances.view().re;
    while (d_model.noise < 1 &&
           d_ops.count_below(distances, block_symbols, d_model.noise) < block_symbols / 8) {
        d_model.noise *= 2;
    }
    while (d_model.noise > 1e-8F &&
           d_ops.count_below(distances, block_symbols, d_model.noise / 4) > block_symbols * 3 / 4) {
        d_model.noise /= 2;
    }
}

/// Corrects the phase of the very block that shows the error.
template <class T>
void tracker<T>::follow_carrier() {
    if constexpr (is_complex<T>) {
        decide();
        rescale_noise();
        const residual_sums<T> sums = weigh(3 * d_symbols.widths(d_model.noise).weight);
        const float error = -sums.along.imag() / (sums.symbol_power + 4);
        d_model.phase += phase_gain * error;
        d_model.frequency += frequency_gain * error / block_symbols;
        turn_outputs();
    }
}

template <class T>
void tracker<T>::follow_input_level() {
    moment_sums<T> all{};
    for (const planar_buffer<T>& row : d_rows) {
        const auto sums = d_ops.moments(row.view() + d_layout.past, block_symbols, 0, 1e30F);
        all = {all.count + sums.count, all.first + sums.first, all.second + sums.second,
               std::max(all.largest, sums.largest)};
    }
    const float count = float(all.count) + 1e-3F;
    d_input_power += 0.1F * (all.second / count - d_input_power) + 1e-20F;
    d_input_peak += 0.1F * (all.largest - d_input_peak);
    d_input_mean += 0.02F * (all.first / count - d_input_mean);

    // The bias follows drifting DC; now and then hand that over, to keep the rows centred.
    if (power(d_input_mean) > 0.02F * d_input_power) {
        for (const planar_buffer<T>& row : d_rows) {
            for (int k = 0; k < d_row_length; ++k) {
                row.view().set(k, row[k] - d_input_mean);
            }
        }
        d_model.dc += d_input_mean / d_model.scale;
        for (int slot = 0; slot < d_layout.size(); ++slot) {
            d_model.bias += d_input_mean * d_model.taps[slot];
        }
        d_input_mean = 0;
    }
}

template <class T>
void tracker<T>::adapt(const residual_sums<T>& sums) {
    const T error = d_ops.errors(y(), d_decisions.view(), d_weights.view().re, sums.gain_error(),
                                 turn(), block_symbols, d_errors.view());
    d_model.bias += level_gain * (error / (sums.weight + 4) + d_baseline.typical());
    d_model.experience = std::min(d_model.experience + block_symbols, 1 << 20);
    d_stepper.watch(d_decisions.view());
    d_stepper.step(d_rows, d_errors.view(), sums.error_power, d_position, d_model);
    const float gain_error =
        std::real(sums.along) / (sums.symbol_power + 4) + std::real(d_flutter.typical());
    const float gain = 1 + level_gain * std::clamp(gain_error, -0.5F, 0.5F);
    amplify<T>(d_ops, d_model, gain);
}

template <class T>
void tracker<T>::limit_outputs(float* reliability) {
    const float limit = d_symbols.points.peak() +
                        std::max(d_symbols.points.spacing() / 2, 5 * std::sqrt(d_model.noise));
    limit_magnitudes(d_ops, y(), block_symbols, limit,
                     [reliability](int k) { reliability[k] = 0; });
}

template <class T>
auto tracker<T>::step(const history<T>& input, const settings& now, T* out, float* reliability)
    -> report {
    const int kept = d_primed ? d_row_length - block_symbols : 0;
    for (const planar_buffer<T>& row : d_rows) {
        row.view().copy_from(row.view() + block_symbols, kept);
    }
    load(input, kept, d_row_length - kept);
    d_primed = true;
    predict_carrier();

    const auto before = std::tuple(d_model.phase, d_model.frequency, d_model.noise);
    filter_rows(d_ops, d_layout, d_model, d_rows, 0, d_filtered.view(), block_outputs);
    turn_outputs();
    follow_carrier();
    if (now.adapt) {
        follow_wander();
    }
    decide();
    residual_sums<T> sums = weigh();
    rescale_noise();

    // Given enough impulses to "repair", removal could make symbols out of anything.
    const float plain_eye = d_remover.swamped() ? 0 : sums.eye / block_symbols;
    const block_signals<T> block{d_rows, y(), turn(), d_model};
    const int impulses =
        d_remover.clean(block, plain_eye > std::min(now.least_eye, d_symbols.noise_eye));
    if (d_remover.changed()) {
        decide();
        sums = weigh();
    }
    const float eye = std::min(sums.eye / block_symbols, plain_eye + 0.08F);
    const bool idle = idling(d_ops, d_symbols, y(), block_symbols, d_errors.view());
    const bool teaches = eye >= now.least_eye && !idle;
    if (teaches) {
        const float noise = alphabet<T>::noise_from(sums.clipped / block_symbols);
        d_model.noise += noise_gain * (noise - d_model.noise);
        if (now.adapt) {
            adapt(sums);
        }
        follow_input_level();
    } else if (eye < now.least_eye) {
        std::tie(d_model.phase, d_model.frequency, d_model.noise) = before;
    }
    if (idle || eye < d_symbols.noise_eye) {
        d_baseline.forget();
        d_flutter.forget();
    }

    d_remover.rate(reliability);
    if (now.remove_impulses) {
        d_remover.restore_unsolved(block);
        limit_outputs(reliability);
    } else {
        d_remover.restore(block);
    }
    d_ops.join(y(), block_symbols, d_symbols.scale, d_symbols.centre, out);
    d_remover.advance();
    d_position += block_symbols;
    if (now.adapt && teaches && !d_remover.straddles_start() && d_stepper.balance(d_model)) {
        d_remover.clear();
        d_primed = false;
    }
    return {eye, idle, impulses};
}

template class tracker<float>;
template class tracker<cfloat>;

} // namespace gr::correntropy::dsp
