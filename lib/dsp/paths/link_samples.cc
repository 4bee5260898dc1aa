// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/paths/link_samples.h"

#include "dsp/frontend/fourier.h"

namespace gr::correntropy::dsp {
namespace {

// Straight lines between this many points a symbol follow a pulse to -65 dB.
constexpr int pulse_steps = 32;
constexpr int pulse_symbols = 64;
// Clocked input has had its matched filter, so it only needs one that interpolates.
constexpr double interpolating_rolloff = 0.9;
constexpr double clocked_offset = 0.02;
// Every keying's turn repeats after this many samples.
constexpr int turn_cycle = 16;
// A weaker share of the DC is too little to measure it by.
constexpr float least_dc_gain = 0.2F;

/// The transmitter's pulse behind the filter, from its peak on.
std::vector<float> pulse_behind(const resampler& filter, double rolloff, bool filtered_before) {
    signal spectrum(pulse_steps * pulse_symbols);
    for (int k = 0; k < pulse_symbols; ++k) {
        const double frequency = double(k) / pulse_symbols;
        const double edge = std::clamp((frequency - (1 - rolloff) / 2) / rolloff, 0.0, 1.0);
        const auto root = float(std::cos(M_PI_2 * edge));
        bin(spectrum, k) = bin(spectrum, -k) =
            filter.response(frequency) * (filtered_before ? root * root : root) / pulse_symbols;
    }
    const signal shape = inverse_dft(spectrum);
    std::vector<float> pulse(shape.size() / 2);
    std::transform(shape.begin(), shape.begin() + std::ptrdiff_t(pulse.size()), pulse.begin(),
                   as_sample<float>);
    return pulse;
}

} // namespace

link_samples::link_samples(const beam_list& beams, const signal_format& format, bool clocked)
    : d_beams(beams), d_rows(format.staggered() || (clocked && beams[0]->sps() == 1) ? 1 : 2),
      d_period(format.staggered() ? 0.5 : 1), d_turn(format.staggered() ? 0.25 : format.turn()),
      d_widest_offset(!format.has_carrier ? 0
                      : clocked           ? clocked_offset
                                          : format.capture_range()),
      d_clock_doubt(clocked ? 0 : signal_format::widest_clock_error / 2), d_pulse{1},
      d_tails(longest_pulse_reach + 1), d_turns(turn_cycle) {
    for (int lag = 0; lag < turn_cycle; ++lag) {
        d_turns[lag] = phasor(-d_turn * lag / d_rows);
    }
    if (clocked && beams[0]->sps() == 1) {
        return;
    }
    for (const baseband* beam : beams) {
        d_filters.push_back(
            resampler::matched(*beam, clocked ? interpolating_rolloff : format.rolloff));
    }
    d_pulse = pulse_behind(d_filters[0], format.rolloff, clocked);
    float tail = 0;
    for (int step = int(d_pulse.size()) - 1; step >= 0; --step) {
        tail += 2 * power(d_pulse[step]) / pulse_steps;
        d_tails[std::min(int(step / (pulse_steps * d_period)), longest_pulse_reach)] = tail;
    }
}

signal link_samples::read(const sampling& at, symbol_index first, int symbols) {
    const double start = at.time_of(double(first));
    const tuning tuned{{start, 0, at.frequency}, at.dc, {}};
    signal y(std::size_t(symbols) * d_rows);
    if (resampled()) {
        d_filters[at.beam].sample(tuned, start, at.period / d_rows, int(y.size()), y.data());
    } else {
        input().read(std::llround(start), symbols, tuned, y.data());
    }
    if (d_turn != 0) {
        stream_ops::mix(y.data(), int(y.size()), {0, -d_turn / d_rows}, y.data());
    }
    return y;
}

signal link_samples::dc_shape(const sampling& at, symbol_index first, int symbols) const {
    const std::optional<oscillator> dc = input().dc_near(at.frequency);
    const float gain = !dc           ? 0
                       : resampled() ? d_filters[0].response(dc->frequency - at.frequency)
                                     : 1;
    if (!dc || gain < least_dc_gain) {
        return {};
    }
    const double start = at.time_of(double(first));
    const oscillator mixer{start, 0, at.frequency + d_turn / at.period};
    excerpt shape{signal(std::size_t(symbols) * d_rows), start, at.period / d_rows};
    shape.add(gain, *dc - mixer);
    return std::move(shape.samples);
}

cfloat link_samples::pulse(int lag, float delay) const {
    const float place =
        std::abs(float(lag) / float(d_rows) - delay) * float(d_period * pulse_steps);
    const auto step = std::size_t(place);
    const auto at = [this](std::size_t index) {
        return index < d_pulse.size() ? d_pulse[index] : 0;
    };
    return bin(d_turns, lag) * (at(step) + (place - float(step)) * (at(step + 1) - at(step)));
}

int link_samples::pulse_reach(float share) const {
    const auto enough = [share](float tail) { return tail <= share; };
    return int(std::find_if(d_tails.begin() + int(resampled()), d_tails.end() - 1, enough) -
               d_tails.begin());
}

} // namespace gr::correntropy::dsp
