// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sparks/blanker.h"

#include <doctest/doctest.h>

#include <random>

namespace gr::correntropy::dsp {
namespace {

/// A narrow signal in a little noise, and the same with rung sparks.
template <class T>
std::pair<std::vector<T>, std::vector<T>> sparky_signal(unsigned seed, double rate, double cutoff) {
    constexpr int length = 12'000;
    std::mt19937 random(seed);
    std::normal_distribution<float> normal;
    std::uniform_real_distribution<double> uniform;
    const auto gaussian = [&] { return as_sample<T>({normal(random), normal(random)}); };
    std::vector<T> clean(length);
    for (int k = 0; k < length; ++k) {
        const auto time = float(k);
        clean[k] = as_sample<T>(std::polar(1.0F, 0.3F * time + 4 * std::sin(0.02F * time))) +
                   0.02F * gaussian();
    }
    std::vector<T> hit = clean;
    for (int n = 0; n < int(rate * length); ++n) {
        const double time = uniform(random) * length;
        const T size = 20.0F * gaussian();
        for (int k = std::max(int(time) - 7, 0); k < std::min(int(time) + 9, length); ++k) {
            const double angle = 2 * M_PI * cutoff * (k - time);
            const double window = power(std::cos(M_PI * (k - time) / 16));
            hit[k] += size * float(std::sin(angle) / angle * window);
        }
    }
    return {clean, hit};
}

template <class T>
std::vector<T> blanked(const std::vector<T>& x, blanker_role role = {}) {
    blanker<T> kernel(std::nullopt, role);
    std::vector<T> y(x.size() + blanker<T>::delay);
    kernel.process(x.data(), x.size(), y.data());
    kernel.flush(y.data() + x.size());
    return {y.begin() + blanker<T>::delay, y.end()};
}

} // namespace

TEST_CASE_TEMPLATE("sparks are subtracted down to the noise", T, float, cfloat) {
    const auto [clean, hit] = sparky_signal<T>(1, 0.01, 0.4);
    const std::vector<T> y = blanked(hit);
    float error = 0;
    for (std::size_t k = y.size() / 2; k < y.size() - 20; ++k) {
        error += power(y[k] - clean[k]) / float(y.size()) * 2;
    }
    CHECK(error < power(0.02F) * dimensions<T>);
}

TEST_CASE_TEMPLATE("storms that clip and have gaps leave the output finite", T, float, cfloat) {
    for (unsigned seed = 0; seed < 6; ++seed) {
        auto hit = sparky_signal<T>(seed, 0.01 + 0.012 * seed, 0.45 - 0.07 * seed).second;
        for (std::size_t k = 0; k < hit.size(); ++k) {
            hit[k] /= seed % 2 == 0 ? std::max(std::abs(hit[k]) / 8, 1.0F) : 1;
            hit[k] = k % 331 < (k / 331 % 5) * seed * 3 ? T(NAN) : hit[k];
        }
        const std::vector<T> y = blanked(hit, {seed % 3 > 0, seed == 5 ? 12 : 0, 0.3, 0.2});
        CHECK(std::all_of(y.begin(), y.end(), [](T value) { return std::abs(value) < 1000; }));
    }
}

} // namespace gr::correntropy::dsp
