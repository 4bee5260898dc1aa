// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frontend/blanker.h"

#include "dsp/core/checks.h"

namespace gr::correntropy::dsp {
namespace {

// Gaussian noise passes these about once in a million samples.
template <class T>
constexpr double usual_threshold = is_complex<T> ? 3.8 : 5.0;

// However smooth the signal, a jump below this share of the threshold may be a symbol's edge.
constexpr float least_jump = 0.36F;

// Only samples with this many times the power are left out of a level, so short bursts count.
constexpr float outlier = 10;

} // namespace

template <class T>
blanker<T>::blanker(std::optional<double> threshold)
    : d_ops(array_ops<T>::current()), d_output(frame), d_centred(frame + 2 * max_lanes),
      d_residual(frame + max_lanes), d_predictor(3), d_zeroed(frame + max_lanes),
      d_speech(d_ops, frame) {
    set_threshold(threshold);
    reset();
}

template <class T>
void blanker<T>::set_threshold(std::optional<double> threshold) {
    d_threshold = check_range("threshold", threshold.value_or(usual_threshold<T>), 1.0, 1000.0);
}

template <class T>
void blanker<T>::reset() {
    begin_stream();
    d_blanked = d_erased = 0;
}

template <class T>
void blanker<T>::begin_stream() {
    d_input.emplace(d_ops, 1, pitch_pulses<T>::longest_period + 3 * frame);
    d_frames = {};
    std::fill(d_output.begin(), d_output.end(), T{});
    d_end = std::numeric_limits<symbol_index>::max();
}

template <class T>
void blanker<T>::finish(T* out) {
    d_end = d_input->head();
    const std::vector<T> missing(delay, erased_sample<T>);
    process(missing.data(), delay, out);
    d_erased -= delay;
}

template <class T>
std::size_t blanker<T>::flush(T* out) {
    if (d_input->head() == 0) {
        return 0;
    }
    finish(out);
    begin_stream();
    return delay;
}

template <class T>
void blanker<T>::process(const T* in, std::size_t count, T* out) {
    for (std::size_t done = 0; done < count;) {
        const int filled = int(d_input->head() % frame);
        const int part = int(std::min<std::size_t>(count - done, frame - filled));
        d_erased += d_input->append(in + done, part);
        std::copy_n(&d_output[filled], part, out + done);
        done += part;
        if (filled + part == frame) {
            d_frames = {d_frames[1], d_frames[2], measure(d_input->head() - frame)};
            if (d_input->head() >= delay) {
                repair(d_input->head() - delay);
            }
        }
    }
}

template <class T>
auto blanker<T>::measure(symbol_index first) -> frame_statistics {
    const view<T> raw = d_input->read(0, first, frame);
    frame_statistics found{robust_level(d_ops, raw, outlier)};
    const span<T> x = d_centred.all();
    d_ops.normalise(raw, frame, found.mean, 1, outlier * found.power, x, d_zeroed.all());
    const float energy = d_ops.energy(x, frame) + least_power;
    found.lag1 = d_ops.dot(x + 1, x, frame - 1) / energy;
    found.lag2 = d_ops.dot(x + 2, x, frame - 2) / energy;
    return found;
}

template <class T>
void blanker<T>::repair(symbol_index first) {
    // The least-squares prediction is weight * previous + conj(weight) * next.
    const frame_statistics& own = d_frames[1];
    const float bend =
        std::real(own.lag2 * conjugate(own.lag1 * own.lag1)) / (power(own.lag1) + 1e-9F);
    const T weight = own.lag1 / std::max(1 + bend, 1.5F * std::sqrt(power(own.lag1)) + 1e-3F);

    float signal = least_power;
    float unpredicted = 0;
    for (const frame_statistics& near : d_frames) {
        const float share = 1 + 2 * power(weight) - 4 * std::real(conjugate(weight) * near.lag1) +
                            2 * std::real(conjugate(weight * weight) * near.lag2);
        signal = std::max(signal, near.power + power(near.mean - own.mean));
        unpredicted = std::max(unpredicted, near.power * share);
    }
    const auto ratio = float(d_threshold * d_threshold);
    const float jump = ratio * std::max(unpredicted, power(least_jump) * signal);

    // Index 2 is the frame's first sample; the residuals run from one before it.
    const view<T> raw = d_input->read(0, first - 2, frame + 4);
    const span<T> x = d_centred.all();
    const int too_large =
        d_ops.normalise(raw, frame + 4, own.mean, 1, ratio * signal, x, d_zeroed.all());
    d_predictor.set(0, -weight);
    d_predictor.set(1, 1);
    d_predictor.set(2, -conjugate(weight));
    const span<T> residual = d_residual.all();
    d_ops.fill(0, residual, frame + 2);
    d_ops.filter(x, d_predictor.all(), 3, residual, frame + 2);

    d_ops.join(raw + 2, frame, 1, 0, d_output.data());
    if (too_large == 0 && d_ops.moments(residual + 1, frame, 0, jump).count == frame) {
        return;
    }
    d_speech.load(*d_input, first, own.mean);
    for (int k = 0; k < frame; ++k) {
        const float size = power(residual[k + 1]);
        const bool has_neighbours = d_zeroed[k + 1] + d_zeroed[k + 3] == 0;
        const bool stands_out =
            d_zeroed[k + 2] > 0 || (size > jump && has_neighbours && size > power(residual[k]) &&
                                    size >= power(residual[k + 2]));
        if (stands_out && !d_speech.holds(k)) {
            d_output[k] = own.mean + x[k + 2] - residual[k + 1];
            d_blanked += int(first + k < d_end);
        }
    }
}

template class blanker<float>;
template class blanker<cfloat>;

} // namespace gr::correntropy::dsp
