// SPDX-License-Identifier: GPL-3.0-or-later
// Throughout the front end, time is in nominal symbols from the stream's first sample, frequency is
// in cycles a nominal symbol from the input's 0 Hz, and phase is in cycles.
#pragma once

#include "dsp/simd/stream_ops.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace gr::correntropy::dsp {

using signal = std::vector<cfloat>;

inline constexpr double two_pi = 2 * M_PI;

/// From -1/2 to 1/2.
inline double wrapped(double cycles) { return cycles - std::round(cycles); }
inline cfloat phasor(double cycles) { return std::polar(1.0F, float(two_pi * wrapped(cycles))); }
inline double cycles_of(std::complex<double> value) { return std::arg(value) / two_pi; }

inline std::complex<double> sum_of(const signal& values) {
    return std::reduce(values.begin(), values.end(), std::complex<double>(),
                       [](std::complex<double> a, std::complex<double> b) { return a + b; });
}

/// A phase that is quadratic in time: a carrier, or a clock that ticks at each whole cycle.
struct oscillator {
    double epoch = 0;
    double phase = 0;
    double frequency = 0;
    double sweep = 0;

    double frequency_at(double time) const { return frequency + sweep * (time - epoch); }
    double phase_at(double time) const {
        return phase + (frequency + frequency_at(time)) / 2 * (time - epoch);
    }
    /// The same oscillator about another epoch.
    oscillator at(double time) const {
        return {time, wrapped(phase_at(time)), frequency_at(time), sweep};
    }
    /// The whole cycle nearest to `time`, for a clock.
    double tick_near(double time) const { return time - wrapped(phase_at(time)) / frequency; }

    oscillator operator*(double factor) const {
        return {epoch, phase * factor, frequency * factor, sweep * factor};
    }
    oscillator operator+(const oscillator& other) const {
        return {epoch, phase + other.phase_at(epoch), frequency + other.frequency_at(epoch),
                sweep + other.sweep};
    }
    oscillator operator-() const { return *this * -1; }
    oscillator operator-(const oscillator& other) const { return *this + -other; }

    /// Its phasors at `first`, `first + step`, ...
    stream_ops::chirp sampled(double first, double step) const {
        return {phase_at(first), frequency_at(first) * step, sweep * step * step};
    }
};

/// An unmodulated carrier that is to be subtracted. DC is one too.
struct tone {
    oscillator wave;
    cfloat amplitude;
};

/// What is taken out of the samples ahead of any filter.
struct tuning {
    oscillator carrier;
    cfloat dc;
    std::vector<tone> tones;
};

} // namespace gr::correntropy::dsp
