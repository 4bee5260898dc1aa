// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/oscillator.h"

#include <array>
#include <random>

namespace gr::correntropy::dsp {

/// A gain of mean power 1 with a Gaussian spectrum, as a sum of scattered waves.
class rayleigh_fading {
public:
    /// It draws only raw bits, so a seed gives the same fading with any standard library.
    explicit rayleigh_fading(std::mt19937_64& source) {
        const auto uniform = [&source] { return std::ldexp(double(source() >> 11) + 0.5, -53); };
        for (int k = 0; k < waves; ++k) {
            // Box and Muller's transform, with one radius from each stratum.
            const double radius = std::sqrt(-2 * std::log((k + uniform()) / waves));
            d_frequencies[k] = radius * std::cos(two_pi * uniform());
            d_phases[k] = uniform();
        }
    }

    /// The gain a step later. `deviation` is that of the spectrum, in cycles a step.
    cfloat next(double deviation) {
        cfloat sum = 0;
        for (int k = 0; k < waves; ++k) {
            d_phases[k] = wrapped(d_phases[k] + deviation * d_frequencies[k]);
            sum += phasor(d_phases[k]);
        }
        return sum / std::sqrt(float(waves));
    }

private:
    static constexpr int waves = 32;

    std::array<double, waves> d_frequencies{};
    std::array<double, waves> d_phases{};
};

} // namespace gr::correntropy::dsp
