// SPDX-License-Identifier: GPL-3.0-or-later
// The stages that work from decisions, and auto_receiver's kernel from end to end.
#include "dsp/sync/receiver_kernel.h"
#include "dsp/sync/wiener_design.h"
#include "raw_signals.h"

using namespace gr::correntropy;
using namespace gr::correntropy::dsp;

namespace {

std::vector<cfloat> spaced(const std::vector<cfloat>& symbols, int first, int count) {
    std::vector<cfloat> twice(2 * count);
    for (int k = 0; k < count; ++k) {
        twice[2 * k] = symbols[first + k];
    }
    return twice;
}

} // namespace

TEST_CASE("a trend is learned from noisy values, and a bend in it is a surprise") {
    trend_tracker trend(0, 0, 1, 0.01, 1e-16);
    const std::vector<float> noise = gaussian<float>(30, 1, 0.01F);
    for (int k = 0; k < 30; ++k) {
        trend.observe(1000.0 * k, 0.3 + 1002.0 * k + noise[k], 1e-4);
    }
    CHECK(std::abs(trend.slope() - 1.002) < 2e-6);
    CHECK(trend.observe(30000, 30060.3, 1e-4));
    CHECK_FALSE(trend.observe(31000, 30060.3 + 1002.2, 1e-4));
    for (int k = 2; k < 8; ++k) {
        trend.observe(30000 + 1000.0 * k, 30060.3 + 1002.2 * k, 1e-4);
    }
    CHECK(std::abs(trend.slope() - 1.0022) < 2e-5);
}

TEST_CASE("the channel's fit measures a step in timing and the carrier that is left") {
    const raw_link air({4, 1, 1e-3, 0.05}, 1300);
    resampler matched = resampler::matched(air.held, 0.05);
    channel_fit fit(8, 512);
    const auto measure = [&](int first, double late) {
        const excerpt y = matched.sample({}, {first + late, first + late + 512}, 0.5);
        return fit.measure(y.samples, spaced(air.sent, first, 512), 5e-4).value();
    };
    CHECK(measure(50, 0).is_first);
    const channel_fit::reading second = measure(700, 0.04);
    CHECK(std::abs(second.lateness - 0.04) < 0.005);
    CHECK(std::abs(second.frequency - 1e-3) < 2e-5);
    CHECK_FALSE(fit.measure(gaussian<cfloat>(1024, 9), spaced(air.sent, 0, 512), 0));
}

TEST_CASE("the Wiener taps undo a long echo, and are no longer than it needs") {
    radio_link link;
    link.delays = {0, 20.5};
    link.gains = {1, 0.3F};
    const raw_link air(link, 2400);
    const excerpt y = resampler::matched(air.held, 0.35).sample({}, {0, 2400}, 0.5);
    channel_fit fit(40, 2400);
    REQUIRE(fit.measure(y.samples, spaced(air.sent, 0, 2400), 0));
    const channel_fit::fitted model = fit.model();
    const std::vector<cfloat> taps =
        wiener_taps(significant_part(model.response, model.tap_variance), model.noise, 255);
    const int half = int(taps.size()) / 2;
    CHECK(half / 2 > 60);
    CHECK(half / 2 < 110);
    std::vector<cfloat> output(2000);
    for (int k = 200; k < 2000; ++k) {
        for (int j = -half; j <= half; ++j) {
            output[k] += taps[half + j] / model.level * y.samples[2 * k - j];
        }
    }
    CHECK(distance_db(output, air.sent, 200) < -24.2);
}

TEST_CASE("the receiver gives the symbols of a raw capture") {
    radio_link link{9.1, 1, 0.3, 0.35, 2e-3};
    link.delays = {0, 1.4};
    link.gains = {1, {0.2F, 0.2F}};
    const raw_link air(link, 3000, "16qam");
    on_every_target([&] {
        receiver_kernel<cfloat> kernel({format_named("16qam"), 9.1, 1});
        output_items made;
        kernel.process({air.samples.data()}, air.samples.size(), made);
        kernel.flush(made);
        REQUIRE(made.values.size() == air.sent.size());
        const cfloat turn =
            quarter_turns(std::lround(4 * cycles_of(air.sent[99] / made.values[99])));
        for (cfloat& value : made.values) {
            value *= turn;
        }
        CHECK(distance_db(made.values, air.sent, 10) < -23.5);
    });
}
