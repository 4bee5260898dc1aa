// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/wiener_design.h"

#include "dsp/frontend/fourier.h"

#include <array>

namespace gr::correntropy::dsp {
namespace {

// The mean power of five real taps that hold only errors passes this about once in a million times.
constexpr float significance = 12;
constexpr int neighbours = 4; // taps
// The noise's correlation is measured out to this many symbols.
constexpr int noise_lags = 6;
// Noise that is added to every direction, so that an empty band gets no weight.
constexpr float ridge = 0.01F;
// The taps that are cut off may add this share to the error power, which is 0.05 dB.
constexpr double tolerated_loss = 0.012;

/// The spectra of the even and of the odd taps, counted from the middle one.
std::array<signal, 2> polyphase_spectra(const signal& taps, int size) {
    std::array<signal, 2> rows{signal(size), signal(size)};
    for (int half = int(taps.size()) / 2, n = -half; n <= half; ++n) {
        bin(rows[n & 1], n >> 1) = taps[half + n];
    }
    return {dft(rows[0], size), dft(rows[1], size)};
}

/// Of two rows of `noise`. The triangular window on the lags keeps it smooth and positive.
signal cross_spectrum(const signal& noise, int row, int other_row, int size) {
    const int count = int(noise.size()) / 2 - 2 * noise_lags;
    signal correlation(size);
    for (int lag = -noise_lags; lag <= noise_lags; ++lag) {
        cfloat sum = 0;
        for (int k = noise_lags; k < noise_lags + count; ++k) {
            sum += noise[2 * (k + lag) + row] * std::conj(noise[2 * k + other_row]);
        }
        const float distance = std::abs(float(lag) + float(row - other_row) / 2);
        bin(correlation, lag) = sum * std::max(1 - distance / noise_lags, 0.0F) / float(count);
    }
    return dft(correlation, size);
}

} // namespace

signal significant_part(signal response, double tap_variance) {
    std::vector<float> levels = powers(response);
    levels.resize(power_of_two(double(levels.size()) + 2 * neighbours));
    levels = smoothed(levels, 2);
    for (float& level : levels) {
        level = float(level > significance * tap_variance);
    }
    levels = smoothed(levels, neighbours);
    for (std::size_t k = 0; k < response.size(); ++k) {
        response[k] *= float(levels[k] > 0);
    }
    return response;
}

signal wiener_taps(const signal& response, const signal& noise, int longest_reach) {
    const int size = power_of_two(4 * longest_reach);
    const auto h = polyphase_spectra(response, size);
    const signal even = cross_spectrum(noise, 0, 0, size);
    const signal odd = cross_spectrum(noise, 1, 1, size);
    const signal shared = cross_spectrum(noise, 0, 1, size);

    // With noise covariance N, the weights are conj(N^-1 h) / (1 + h' N^-1 h) at each frequency.
    std::array<signal, 2> weights{signal(size), signal(size)};
    double error = 0;
    double input = 0;
    for (int k = 0; k < size; ++k) {
        const float floor = ridge * (even[k] + odd[k]).real() + 1e-12F;
        const float a = even[k].real() + floor;
        const float b = odd[k].real() + floor;
        const float determinant = a * b - power(shared[k]);
        const cfloat first = std::conj(b * h[0][k] - shared[k] * h[1][k]) / determinant;
        const cfloat second = std::conj(a * h[1][k] - std::conj(shared[k]) * h[0][k]) / determinant;
        const float total = 1 + (first * h[0][k] + second * h[1][k]).real();
        weights[0][k] = first / (total * float(size));
        weights[1][k] = second / (total * float(size));
        error += 1 / total;
        input += power(h[0][k]) + power(h[1][k]) + a + b;
    }
    weights = {inverse_dft(weights[0]), inverse_dft(weights[1])};
    // An odd sample comes half a symbol after its even one, so its tap lies before.
    const auto tap = [&weights](int lag) { return bin(weights[lag & 1], (lag + 1) >> 1); };

    int half = 2 * longest_reach;
    for (double allowed = tolerated_loss * error / input; half > 0; half -= 2) {
        allowed -=
            power(tap(half)) + power(tap(half - 1)) + power(tap(-half)) + power(tap(1 - half));
        if (allowed < 0) {
            break;
        }
    }
    signal taps;
    for (int lag = -half; lag <= half; ++lag) {
        taps.push_back(tap(lag));
    }
    return taps;
}

} // namespace gr::correntropy::dsp
