// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/link_setup.h"

#include <array>

namespace gr::correntropy::dsp {

/// What the robust kurtosis of open_eye() says about outputs, before there is a carrier.
template <class T>
class kurtosis_scale {
public:
    explicit kurtosis_scale(const link_setup<T>& setup) {
        constexpr int count = 1024;
        const alphabet<T>& symbols = setup.symbols;
        const std::vector<T>& points = symbols.points.points();
        const std::vector<T> noise = reference_noise<T>(count);
        const buffer<float> no_excess(count);
        buffer<T> y(count);
        buffer<T> unused(count);
        for (int n = 0; n <= steps; ++n) {
            const float signal = float(n) / steps;
            for (int k = 0; k < count; ++k) {
                // The stride spreads the symbols over a large constellation.
                y.set(k, std::sqrt(signal) * points[k * std::size_t(1021) % points.size()] +
                             std::sqrt(1 - signal) * noise[k]);
            }
            d_kurtosis[n] =
                setup.judge
                    .modulus_errors(y.all(), no_excess.all(), count, ceiling(symbols), unused.all())
                    .second -
                symbols.impropriety * signal * signal;
        }
    }

    /// Outputs with more power than this are distrusted.
    static float ceiling(const alphabet<T>& symbols) {
        return 1.3F * power(symbols.points.peak()) + 1;
    }

    /// Whether `count` outputs lie this many standard deviations below noise. So do all outputs of
    /// a constellation that is itself too like noise to tell.
    bool below_noise(float kurtosis, int count, float sigmas) const {
        constexpr float least_gap = 0.2F;
        return d_kurtosis.back() > d_kurtosis.front() - least_gap ||
               kurtosis <
                   d_kurtosis.front() - zeroing_bias - sigmas * spread / std::sqrt(float(count));
    }

    /// The least noise, against symbols of unit power, that `count` outputs are likely to have.
    float least_noise(float kurtosis, int count) const {
        const float hoped = kurtosis - spread / std::sqrt(float(count));
        int n = steps;
        while (n > 1 && d_kurtosis[n - 1] < hoped) {
            --n;
        }
        const float between = std::clamp(
            (hoped - d_kurtosis[n]) / (d_kurtosis[n - 1] - d_kurtosis[n] + 1e-9F), 0.0F, 1.0F);
        return std::min(steps / (float(n) - between + 1e-3F) - 1, most_noise);
    }

private:
    static constexpr int steps = 8; // of the signal's share of the power
    /// The standard deviation for one sample of noise, and what zeroing outliers takes off.
    static constexpr float spread = is_complex<T> ? 1.1F : 2.2F;
    static constexpr float zeroing_bias = is_complex<T> ? 0.04F : 0.06F;

    std::array<float, steps + 1> d_kurtosis{};
};

} // namespace gr::correntropy::dsp
