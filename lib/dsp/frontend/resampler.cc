// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frontend/resampler.h"

#include "dsp/frontend/fourier.h"
#include "dsp/frontend/pulse.h"

#include <algorithm>

namespace gr::correntropy::dsp {
namespace {

// Rounding each instant to this grid leaves interference 60 dB down.
constexpr double phases_a_symbol = 512;
constexpr int length_unit = stream_ops::filter_bank::length_unit;

} // namespace

resampler resampler::matched(const baseband& input, double rolloff) {
    // The taper buys rejection of neighbours; the equalizer makes up for what it does to the pulse.
    const double half_span = std::clamp(2 / rolloff, 4.0, 20.0);
    return {input, half_span,
            [=](double t) { return root_raised_cosine(t, rolloff) * kaiser(t / half_span, 2.5); }};
}

resampler resampler::wide(const baseband& input) {
    // Flat to 1.5 cycles a symbol, and 60 dB down from 2.5, which is what folds onto that.
    constexpr double half_span = 1.85;
    return {input, half_span, [](double t) {
                const double sinc = t == 0 ? 4 : std::sin(4 * M_PI * t) / (M_PI * t);
                return sinc * kaiser(t / half_span, 5.6);
            }};
}

resampler::resampler(const baseband& input, double half_span,
                     const std::function<double(double)>& pulse)
    : d_input(&input), d_phases(int(std::ceil(phases_a_symbol / input.sps()))),
      d_length(length_unit * int(std::ceil(2 * half_span * input.sps() / length_unit))) {
    // Each tap is there twice, for I and for Q. The pulse is even, so the table is its own mirror.
    const int taps = d_phases * d_length;
    d_taps.resize(2 * std::size_t(taps));
    for (int n = 0; 2 * n < taps; ++n) {
        const int phase = n / d_length;
        const double instant = d_length / 2.0 - 1 + (phase + 0.5) / d_phases;
        const auto tap = float(pulse((n % d_length - instant) / input.sps()) / input.sps());
        std::fill_n(&d_taps[2 * n], 2, tap);
        std::fill_n(&d_taps[2 * (taps - 1 - n)], 2, tap);
    }
}

float resampler::response(double frequency) const {
    const double instant = d_length / 2.0 - 1 + 0.5 / d_phases;
    float total = 0;
    for (int k = 0; k < d_length; ++k) {
        total += d_taps[2 * k] * phasor(frequency * (k - instant) / d_input->sps()).real();
    }
    return total;
}

void resampler::sample(const tuning& tuned, double start, double step, int count, cfloat* out) {
    const double position = start * d_input->sps();
    const double whole = std::floor(position);
    const double stride = step * d_input->sps();
    const int needed = int(stride * count) + d_length + 2;
    d_tuned.resize(std::max<std::size_t>(d_tuned.size(), needed));
    d_input->read(std::int64_t(whole) - d_length / 2 + 1, needed, tuned, d_tuned.data());
    stream_ops::interpolate(d_tuned.data(), {d_taps.data(), d_phases, d_length}, position - whole,
                            stride, count, out);
}

excerpt resampler::sample(const tuning& tuned, interval when, double step) {
    excerpt out{signal(std::max(std::lround(when.length() / step), 1L)), when.start, step};
    sample(tuned, when.start, step, out.size(), out.samples.data());
    return out;
}

} // namespace gr::correntropy::dsp
