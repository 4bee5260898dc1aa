// SPDX-License-Identifier: GPL-3.0-or-later
// Seeded signals, and other helpers that the tests share.
#pragma once

#include "dsp/core/constellation.h"

#include <doctest/doctest.h>
#include <gnuradio/correntropy/constellations.h>
#include <gnuradio/correntropy/simd.h>

#include <random>
#include <vector>

namespace gr::correntropy::dsp {

template <class T>
std::vector<T> gaussian(int count, unsigned seed, float deviation = 1) {
    std::mt19937 source(seed);
    std::normal_distribution<float> normal(0, deviation / std::sqrt(float(dimensions<T>)));
    std::vector<T> samples(count);
    for (T& sample : samples) {
        const float re = normal(source);
        sample = as_sample<T>({re, normal(source)});
    }
    return samples;
}

/// 4-PAM for reals and 16-QAM for complex samples, at unit power.
template <class T>
std::vector<cfloat> usual_points() {
    std::vector<cfloat> points = constellation_points(is_complex<T> ? "16qam" : "4pam");
    for (cfloat& point : points) {
        point /= is_complex<T> ? 1.0F : std::sqrt(5.0F);
    }
    return points;
}

template <class T>
struct link {
    std::vector<T> sent;
    std::vector<T> received;

    explicit link(int count, const std::vector<cfloat>& channel = {1, {0.3F, 0.2F}, -0.15F},
                  float deviation = 0.02F, unsigned seed = 1,
                  const std::vector<cfloat>& points = usual_points<T>())
        : sent(count), received(gaussian<T>(count, seed, deviation)) {
        std::mt19937 source(seed + 1);
        for (int k = 0; k < count; ++k) {
            sent[k] = as_sample<T>(points[source() % points.size()]);
            for (int age = 0; age < int(channel.size()) && age <= k; ++age) {
                received[k] += as_sample<T>(channel[age]) * sent[k - age];
            }
        }
    }

    /// The error power, in dB, of `count` outputs that should equal the symbols from `first` on.
    template <class Outputs>
    double error_db(const Outputs& outputs, int first, int count) const {
        double total = 0;
        for (int k = 0; k < count; ++k) {
            total += power(outputs[k] - sent[first + k]);
        }
        return 10 * std::log10(total / count);
    }
};

template <class Check>
void on_every_target(Check check) {
    const std::string before = simd_target();
    for (const std::string& target : simd_targets()) {
        CAPTURE(target);
        set_simd_target(target);
        check();
    }
    set_simd_target(before);
}

} // namespace gr::correntropy::dsp
