// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/auto/window_fit.h"

#include "dsp/auto/data_checks.h"
#include "dsp/auto/level.h"
#include "dsp/auto/polyphase.h"

namespace gr::correntropy::dsp {
namespace {

// What one pass costs beyond its symbols, counted in symbols.
constexpr int pass_overhead = 200;
// Keeps the directions that the input barely excites near where they started.
constexpr float ridge = 3e-3F;

} // namespace

template <class T>
window_fit<T>::window_fit(const array_ops<T>& ops, const alphabet<T>& symbols,
                          const tap_layout& layout, int longest)
    : d_ops(ops), d_real_ops(array_ops<float>::current()), d_symbols(symbols), d_layout(layout),
      d_whitener(ops, layout), d_model(layout),
      d_rows(layout.sps, planar_buffer<T>(longest + 3 * layout.stride)),
      d_zeroed(layout.sps, planar_buffer<float>(longest + 3 * layout.stride)), d_filtered(longest),
      d_turn(longest), d_output(longest), d_decisions(longest), d_errors(longest),
      d_gradient(layout.size()), d_direction(layout.size()), d_doubt(longest), d_weights(longest),
      d_tap_power(layout.span) {
    if constexpr (is_complex<T>) {
        d_carrier = std::make_unique<carrier_search>(symbols);
    }
}

template <class T>
bool window_fit<T>::load(const history<T>& input, symbol_index first, int count) {
    d_count = count;
    d_prepared = {};
    d_effort += 2 * count;
    T dc{};
    float strongest = 0;
    for (int phase = 0; phase < d_layout.sps; ++phase) {
        const level<T> found = robust_level(d_ops, input.at(phase, first), count);
        dc += found.mean / float(d_layout.sps);
        if (found.power > strongest && phase <= d_layout.latest) {
            strongest = found.power;
            d_best_phase = phase;
        }
    }
    if (strongest <= std::max(least_power, 1e-12F * power(dc))) {
        return false;
    }
    d_model.dc = dc;
    d_model.scale = 1 / std::sqrt(strongest);
    d_model.epoch = first;

    const float limit = std::max(is_complex<T> ? 4.5F : 6.0F, 2 * power(d_symbols.points.peak()));
    int zeroed = 0;
    for (int phase = 0; phase < d_layout.sps; ++phase) {
        zeroed += d_ops.normalise(input.at(phase, first - d_layout.past - d_layout.slack),
                                  row_length(), dc, d_model.scale, limit, d_rows[phase].view(),
                                  d_zeroed[phase].view().re);
    }
    d_has_zeroed = zeroed > 0;
    return zeroed < (row_length() - count / 2) * d_layout.sps;
}

template <class T>
void window_fit<T>::forget_fit() {
    const planar<T> taps = d_model.taps.view();
    amplify<T>(d_ops, d_model,
               1 / std::sqrt(std::real(d_ops.dot(taps, taps, d_layout.size())) + least_power));
    d_model.bias = 0;
    d_model.phase = d_model.frequency = 0;
    d_moving = 0;
}

template <class T>
void window_fit<T>::start_from(const model<T>& other) {
    d_model.taps = other.taps;
    d_model.slide = other.slide;
    d_model.experience = other.experience;
    forget_fit();
}

template <class T>
void window_fit<T>::start_from_centre(int offset, T second) {
    d_model.taps.clear();
    d_model.taps.set(
        d_layout.slot(std::clamp(d_best_phase + offset, d_layout.earliest, d_layout.latest)),
        second);
    d_model.taps.set(d_layout.slot(d_best_phase), 1);
    d_model.slide = d_model.experience = 0;
    forget_fit();
}

template <class T>
void window_fit<T>::resume(const model<T>& earlier) {
    d_model = earlier;
    filter();
    find_doubt();
    judge(true);
}

template <class T>
void window_fit<T>::free_taps(int taps) {
    d_moving = std::min({taps, d_layout.num_taps, whitener<T>::most_taps});
    d_model.experience = d_moving > 0 ? d_count : d_model.experience;
    if (d_moving > 0 && std::pair(d_moving, d_model.slide) != d_prepared) {
        d_whitener.prepare(d_rows, row_start(), d_count,
                           {d_moving, -d_model.slide * d_layout.sps, ridge, 0});
        d_prepared = {d_moving, d_model.slide};
        d_effort += d_count + d_moving * d_moving * d_moving / 2;
    }
}

template <class T>
void window_fit<T>::filter() {
    d_effort += std::int64_t(d_count + pass_overhead) * (2 + d_layout.size() / max_lanes) / 4;
    filter_rows(d_ops, d_layout, d_model, d_rows, row_start(), d_filtered.view(), d_count);
}

/// A zeroed sample adds about its tap's energy to an output's error.
template <class T>
void window_fit<T>::find_doubt() {
    d_real_ops.fill(0, d_doubt.view(), d_count);
    for (int phase = 0; d_has_zeroed && phase < d_layout.sps; ++phase) {
        for (int column = 0; column < d_layout.span; ++column) {
            d_tap_power.set(column, power(d_model.taps[phase * d_layout.stride + column]));
        }
        d_real_ops.filter(d_zeroed[phase].view() + row_start(), d_tap_power.view(), d_layout.span,
                          d_doubt.view(), d_count);
    }
}

template <class T>
void window_fit<T>::correlate_input(planar<T> with) {
    correlate_rows(d_ops, d_layout, d_rows, row_start(), with, d_count, d_gradient.view());
}

template <class T>
void window_fit<T>::descend(float step) {
    correlate_input(d_errors.view());
    d_whitener.apply(d_gradient.view(), d_direction.view());
    const planar<T> taps = d_model.taps.view();
    d_ops.combine(1, taps, step / float(d_count), d_direction.view(), taps, d_layout.size());
}

/// Constant modulus alone would gladly put one symbol on each axis. Adds the term that rewards
/// outputs on a line to the errors, and returns |E y^2|^2, which the kurtosis then overstates.
template <class T>
float window_fit<T>::pull_onto_line([[maybe_unused]] float gain, [[maybe_unused]] bool first) {
    if constexpr (is_complex<T>) {
        d_effort += 2 * d_count;
        d_ops.combine(gain, d_filtered.view(), 0, d_filtered.view(), d_output.view(), d_count);
        if (first) {
            const carrier found = d_carrier->blind(d_output.view(), d_doubt.view().re, d_count);
            d_ops.phasors(0, 2 * found.frequency, d_turn.view(), d_count);
        }
        d_ops.multiply(d_output.view(), d_output.view(), d_decisions.view(), d_count);
        const T square = d_ops.dot(d_decisions.view(), d_turn.view(), d_count) /
                         std::real(d_ops.dot(d_output.view(), d_output.view(), d_count));
        for (int k = 0; k < d_count; ++k) {
            const T pull =
                square * d_turn[k] * conjugate(d_output[k]) - power(square) * d_output[k];
            d_errors.set(k, d_errors[k] + pull / (1 + 16 * d_doubt[k]));
        }
        return power(square);
    }
    return 0;
}

template <class T>
float window_fit<T>::open_eye(int steps) {
    // The cost curves by the gap between the kurtosis of noise and that of the symbols.
    const float gap =
        (is_complex<T> ? 2.0F : 3.0F) + d_symbols.impropriety - d_symbols.points.modulus();
    const float step = 0.8F / std::max(gap, 0.6F);
    const float ceiling = 1.3F * power(d_symbols.points.peak()) + 1;
    float last_kurtosis = std::numeric_limits<float>::infinity();
    for (int done = 0;; ++done) {
        filter();
        if (done % 3 == 0) {
            find_doubt();
        }
        const float size = std::real(d_ops.dot(d_filtered.view(), d_filtered.view(), d_count));
        auto [mean_power, kurtosis] =
            d_ops.modulus_errors(d_filtered.view(), d_doubt.view().re, d_count,
                                 ceiling * size / float(d_count) + least_power, d_errors.view());
        const float gain = 1 / std::sqrt(mean_power);
        amplify<T>(d_ops, d_model, gain);
        if (is_complex<T> && !d_symbols.fills_plane()) {
            kurtosis -= pull_onto_line(gain, done == 0);
        }
        if (done == steps || std::abs(last_kurtosis - kurtosis) < 5e-4F) {
            d_ops.combine(gain, d_filtered.view(), 0, d_filtered.view(), d_filtered.view(),
                          d_count);
            return kurtosis;
        }
        last_kurtosis = kurtosis;
        descend(step);
    }
}

template <class T>
void window_fit<T>::span_extremes() {
    constexpr float far = 100;
    constexpr float overshoot = 1.06F; // of noise and interference beyond the outer points
    const planar<T> z = d_filtered.view();
    const float low = far - std::sqrt(d_ops.moments(z, d_count, far, 1e30F).largest);
    const float high = std::sqrt(d_ops.moments(z, d_count, -far, 1e30F).largest) - far;
    const float gain = 2 * overshoot * d_symbols.points.peak() / std::max(high - low, 0.1F);
    d_model.bias -= (low + high) / 2;
    amplify<T>(d_ops, d_model, gain);
    filter();
}

template <class T>
residual_sums<T> window_fit<T>::judge(bool decide) {
    d_ops.phasors(float(-d_model.phase), float(-d_model.frequency), d_turn.view(), d_count);
    d_ops.multiply(d_filtered.view(), d_turn.view(), d_output.view(), d_count);
    if (decide) {
        d_ops.decide(d_symbols.points, d_output.view(), d_count, d_decisions.view(), nullptr);
    }
    const residual_sums<T> sums =
        d_ops.weigh(d_output.view(), d_decisions.view(), d_doubt.view().re, d_count,
                    d_symbols.widths(d_model.noise), d_weights.view().re);
    d_deciding = decide;
    d_eye = sums.eye / float(d_count);
    return sums;
}

template <class T>
void window_fit<T>::find_carrier() {
    d_model.noise = power(d_symbols.points.spacing()) / 8;
    if constexpr (is_complex<T>) {
        d_effort += 2 * (d_count + pass_overhead);
        const carrier found = d_carrier->blind(d_filtered.view(), d_doubt.view().re, d_count);
        d_model.frequency = found.frequency;
        const double first = found.phase - found.frequency * double(d_count - 1) / 2;
        std::pair<float, double> best{-1, first};
        for (int n = 0; n < d_carrier->harmonic() / d_symbols.symmetry; ++n) {
            d_model.phase = first + 2 * M_PI * n / d_carrier->harmonic();
            judge(true);
            best = std::max(best, {d_eye, d_model.phase});
        }
        if (d_model.phase == best.second) {
            return;
        }
        d_model.phase = best.second;
    }
    judge(true);
}

/// One step of everything in the model, from the last judgement.
template <class T>
void window_fit<T>::correct(const residual_sums<T>& sums) {
    const float weight = sums.weight + 1;
    const T error = d_ops.errors(d_output.view(), d_decisions.view(), d_weights.view().re,
                                 sums.gain_error(), d_turn.view(), d_count, d_errors.view());
    d_model.bias += error / weight;
    if (d_moving > 0) {
        // Wrong decisions hide part of the error, so a half-open eye needs a longer step.
        const float closed = std::clamp((1 - d_eye) / (1 - d_symbols.noise_eye), 0.0F, 1.0F);
        descend(std::min(float(d_count) / weight, 2.5F) *
                (1 + (d_deciding ? 2.0F : 0.0F) * power(closed * closed)));
    }
    // Dividing by the projection onto the symbols leaves the output unbiased.
    const T projection = 1.0F - sums.along / (sums.symbol_power + 1e-3F);
    amplify<T>(d_ops, d_model, conjugate(projection) / std::max(power(projection), 0.1F));
    if constexpr (is_complex<T>) {
        const double spread = (double(d_count) * d_count + 200) / 12;
        const double change = -sums.slope / ((sums.symbol_power + 1e-3F) * spread);
        d_model.frequency += change;
        d_model.phase -= change * (d_count - 1) / 2;
    }
    const float weighted = 1.35F * sums.error_power / weight;
    d_model.noise = std::clamp(weighted, std::max(d_model.noise / 4, 1e-9F), 1.0F);
}

template <class T>
void window_fit<T>::refine(int steps) {
    residual_sums<T> sums = judge(true);
    for (int done = 0, stalls = 0; done < steps && stalls < 2 + d_count / 1000; ++done) {
        const float eye = d_eye;
        const float noise = d_model.noise;
        correct(sums);
        filter();
        if (d_moving > 0 && done % 3 == 0) {
            find_doubt();
        }
        sums = judge(true);
        stalls = d_eye < eye + 1e-3F && d_model.noise > 0.95F * noise ? stalls + 1 : 0;
    }
}

template <class T>
void window_fit<T>::train(const T* known, int steps) {
    d_ops.split(known, d_count, d_decisions.view());
    filter();
    find_doubt();
    if constexpr (is_complex<T>) {
        // A few symbols give a worse frequency than none.
        if (d_count >= 24) {
            d_model.frequency =
                d_carrier->trained(d_filtered.view(), d_decisions.view(), d_count).frequency;
        }
    }
    d_model.noise = 1;
    judge(false);
    amplify<T>(d_ops, d_model,
               d_ops.dot(d_decisions.view(), d_output.view(), d_count) /
                   (std::real(d_ops.dot(d_output.view(), d_output.view(), d_count)) + least_power));
    for (int done = 0; done <= steps; ++done) {
        filter();
        find_doubt();
        const residual_sums<T> sums = judge(false);
        if (done < steps) {
            correct(sums);
        }
    }
}

/// Puts the carrier back on the decisions, so that they can be compared with the input.
template <class T>
void window_fit<T>::remodulate() {
    d_ops.phasors(float(d_model.phase), float(d_model.frequency), d_errors.view(), d_count);
    d_ops.multiply(d_errors.view(), d_decisions.view(), d_errors.view(), d_count);
}

/// The offset at which the input best matches the decisions. Leaves conj(channel) in d_gradient.
template <class T>
int window_fit<T>::strongest_path() {
    remodulate();
    correlate_input(d_errors.view());
    int strongest = 0;
    float greatest = 0;
    for (int offset = d_layout.earliest; offset <= d_layout.latest; ++offset) {
        // Near ties go to the present alignment, and so does the earlier of two equal samples.
        const float favour = d_layout.column(offset) == d_layout.past - d_model.slide ? 1.1F : 1.0F;
        const float strength = favour * power(d_gradient[d_layout.slot(offset)]);
        if (strength > greatest) {
            greatest = strength;
            strongest = offset;
        }
    }
    return strongest;
}

template <class T>
void window_fit<T>::centre_main_path() {
    const int shift = d_layout.column(strongest_path()) - d_layout.past + d_model.slide;
    if (shift == 0) {
        return;
    }
    d_gradient.clear();
    d_layout.move(d_model.taps.view(), shift, d_gradient.view());
    d_model.taps = d_gradient;
    d_model.phase -= d_model.frequency * shift;
    resume(d_model);
    refine(8);
}

template <class T>
void window_fit<T>::rotate_towards(T wanted) {
    const double unit = 2 * M_PI / d_symbols.symmetry;
    const double turn = unit * std::round(std::arg(wanted) / unit);
    // With the phase folded into the taps, they alone give the output if there is no offset.
    amplify<T>(d_ops, d_model, as_sample<T>(cfloat(std::polar(1.0, turn - d_model.phase))));
    d_model.phase = 0;
}

template <class T>
void window_fit<T>::keep_input_rotation() {
    const T main_path = conjugate(d_gradient[d_layout.slot(strongest_path())]);
    rotate_towards(main_path * as_sample<T>(cfloat(std::polar(1.0, d_model.phase))));
}

template <class T>
void window_fit<T>::keep_rotation_of(const model<T>& other) {
    const T overlap = d_ops.dot(other.taps.view(), d_model.taps.view(), d_layout.size());
    const symbol_index when = d_model.epoch + d_count / 2;
    const double apart = d_model.phase_at(when) - other.phase_at(when);
    rotate_towards(overlap * as_sample<T>(cfloat(std::polar(1.0, apart))));
}

template <class T>
bool window_fit<T>::ends_periodic() {
    const int count = std::min(d_count, 96);
    d_effort += pass_overhead;
    const planar<T> end = d_filtered.view() + (d_count - count);
    return matches_delayed(d_ops, end, end, count, 16, 0.93F);
}

template <class T>
bool window_fit<T>::carries_data() {
    const int count = std::min(d_count, 1024);
    d_effort += 4 * count;
    // A pattern longer than this has too many different outputs to be fitted by chance.
    const int period = std::clamp(3 * d_moving, 16, 64);
    return !idling(d_ops, d_symbols, d_output.view(), count, d_errors.view()) &&
           !repeats(d_ops, d_symbols, d_decisions.view(), count, period, d_errors.view()) &&
           !uses_few_points(d_symbols, d_decisions.view(), count);
}

template class window_fit<float>;
template class window_fit<cfloat>;

} // namespace gr::correntropy::dsp
