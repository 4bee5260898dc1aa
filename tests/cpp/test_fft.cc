// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/core/fft.h"

#include <doctest/doctest.h>

using namespace gr::correntropy::dsp;

std::mutex& gr::correntropy::dsp::fft_planner_mutex() {
    static std::mutex mutex;
    return mutex;
}

TEST_CASE("fft turns a delayed pulse into a phase ramp, and back") {
    constexpr int size = 64;
    constexpr int delay = 3;
    fft transform(size);
    transform.samples()[delay] = 1;
    transform.forward();
    for (int k = 0; k < size; ++k) {
        const cfloat wanted = std::polar(1.0F, float(-2 * M_PI * k * delay / size));
        CHECK(std::abs(transform.spectrum()[k] - wanted) < 1e-5F);
    }
    transform.inverse();
    for (int i = 0; i < size; ++i) {
        CHECK(std::abs(transform.samples()[i] - cfloat(i == delay ? size : 0)) < 1e-4F);
    }
}
