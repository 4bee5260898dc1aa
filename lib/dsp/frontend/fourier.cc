// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frontend/fourier.h"

#include "dsp/core/fft.h"

#include <algorithm>
#include <map>

namespace gr::correntropy::dsp {
namespace {

/// It holds nothing from one use to the next, so a thread's blocks can share it.
fft& transform_of(int size) {
    thread_local std::map<int, fft> sizes;
    return sizes.try_emplace(size, size).first->second;
}

} // namespace

int power_of_two(double least) {
    int size = 2;
    while (size < least) {
        size *= 2;
    }
    return size;
}

signal dft(const signal& x, int size) {
    fft& transform = transform_of(size);
    const int given = std::min(int(x.size()), size);
    std::fill_n(std::copy_n(x.begin(), given, transform.samples()), size - given, 0);
    transform.forward();
    return {transform.spectrum(), transform.spectrum() + size};
}

signal inverse_dft(const signal& spectrum) {
    fft& transform = transform_of(int(spectrum.size()));
    std::copy(spectrum.begin(), spectrum.end(), transform.spectrum());
    transform.inverse();
    return {transform.samples(), transform.samples() + spectrum.size()};
}

void taper(signal& x, double share) {
    const int ramp = int(share * double(x.size()));
    for (int k = 0; k < ramp; ++k) {
        const float gain = power(std::sin(float(M_PI_2 * (k + 0.5) / ramp)));
        x[k] *= gain;
        x[x.size() - 1 - k] *= gain;
    }
}

signal hann(int size) {
    signal window(size, 1);
    taper(window, 0.5);
    return window;
}

double kaiser(double x, double beta) {
    const auto bessel = [](double squared) {
        double total = 1;
        double term = 1;
        for (int k = 1; term > 1e-9; ++k) {
            term *= squared / (4 * k * k);
            total += term;
        }
        return total;
    };
    return std::abs(x) > 1 ? 0 : bessel(beta * beta * (1 - x * x)) / bessel(beta * beta);
}

std::vector<float> powers(const signal& values) {
    std::vector<float> all(values.size());
    std::transform(values.begin(), values.end(), all.begin(), power<cfloat>);
    return all;
}

float noise_floor(std::vector<float> values) {
    const auto middle = values.begin() + std::ptrdiff_t(values.size() / 2);
    auto first = values.begin();
    auto last = values.end();
    // The library's search branches on each comparison, and noise makes half the guesses wrong.
    // So partitions with no branch narrow the range first.
    constexpr int most_rounds = 12;
    for (int round = 0; round < most_rounds && last - first > 8; ++round) {
        const auto [low, high] = std::minmax({*first, *(last - 1)});
        const float pivot = std::min(std::max(*middle, low), high);
        auto split = first;
        for (auto at = first; at != last; ++at) {
            std::iter_swap(at, split);
            split += int(*split < pivot);
        }
        (middle < split ? last : first) = split;
    }
    std::nth_element(first, middle, last);
    return *middle / float(M_LN2) + 1e-30F;
}

double peak_offset(double before, double at, double after) {
    const double bend = 2 * at - before - after;
    return bend > 0 ? std::clamp((after - before) / (2 * bend), -0.5, 0.5) : 0;
}

} // namespace gr::correntropy::dsp
