// SPDX-License-Identifier: GPL-3.0-or-later
// The stages that find and measure a signal without decisions.
#include "dsp/survey/clock_scanner.h"
#include "dsp/survey/spectral_line.h"
#include "dsp/survey/stagger_scanner.h"
#include "dsp/survey/survey.h"
#include "dsp/survey/tone_search.h"
#include "raw_signals.h"

using namespace gr::correntropy;
using namespace gr::correntropy::dsp;

TEST_CASE("a sweeping line is measured, and noise shows none") {
    excerpt x{gaussian<cfloat>(2000, 1), 100, 1};
    CHECK_FALSE(strongest_line(x, 0.3, 1e-4).significant(1e-3));
    const oscillator wave{1000, 0.2, -0.11, 6e-5};
    x.add(0.5, wave);
    const line_fit found = strongest_line(x, 0.3, 1e-4);
    CHECK(found.significant(1e-6));
    for (const double time : {100, 1100, 2100}) {
        CHECK(std::abs(wrapped((found.wave - wave).phase_at(time))) < 0.05);
    }
}

TEST_CASE("steady tones are found, and a passing one is not") {
    excerpt x{gaussian<cfloat>(4096, 2), 0, 0.5};
    x.add(3, {0, 0, 0.31});
    x.add(0.3F, {0, 0, -0.2});
    stream_ops::add_tone(4, {0, 0.05}, 1000, &x.samples[1500]);
    const std::vector<tone> tones = find_tones(x, 0.5, most_tones);
    REQUIRE(!tones.empty());
    CHECK(tones[0].wave.frequency == doctest::Approx(0.31).epsilon(1e-5));
    CHECK(std::abs(tones[0].amplitude) == doctest::Approx(3).epsilon(0.02));
    for (const tone& found : tones) {
        CHECK(std::abs(found.wave.frequency - 0.1) > 0.01);
    }
}

TEST_CASE_TEMPLATE("a scanner sights a burst, and nothing before it", Scanner, clock_scanner,
                   stagger_scanner) {
    constexpr bool staggered = std::is_same_v<Scanner, stagger_scanner>;
    radio_link link{4, 1, -0.4, 0.35, 3e-3};
    link.keying = staggered ? "oqpsk" : "plain";
    const raw_link air(link, 1000, "qpsk", 10);
    baseband held(4, false);
    for (const auto& part : {gaussian<cfloat>(4000, 3, 0.63F), air.samples}) {
        std::copy(part.begin(), part.end(), held.extend(int(part.size())));
    }
    resampler wide = resampler::wide(held);
    Scanner scan(wide, format_named(staggered ? "oqpsk" : "qpsk"));
    scan.restart(0, 0);
    CHECK_FALSE(scan.look({0, 960}));
    const std::optional<sighting> seen = scan.look({0, 1984});
    REQUIRE(seen);
    CHECK(std::abs(seen->when.start - 1000) < 100);
    CHECK(std::abs(seen->carrier.frequency_at(1500) + 0.4) < 0.04);
    CHECK(std::abs(seen->clock.frequency - 1.003) < 2e-4);
}

TEST_CASE("a survey sharpens a sighting, and sees the echo") {
    radio_link link{4, 1, 0.2, 0.35, -1e-3};
    link.delays = {0, 17};
    link.gains = {1, {0, 0.3F}};
    const raw_link air(link, 2100, "16qam");
    resampler wide = resampler::wide(air.held);
    resampler matched = resampler::matched(air.held, 0.35);
    const signal_format format = format_named("16qam");
    const survey found =
        surveyor(air.held, wide, matched, format, 4, 0.63F)
            .measure({{0, 2048}, {0, 0, 0.23}, {1024, 0, 0.9991}, 200}, {0, 2100}, 0);
    CHECK(found.exact_carrier);
    CHECK(std::abs(found.tuned.carrier.frequency_at(1000) - 0.2) < 2e-5);
    CHECK(std::abs(found.clock.frequency - 0.999) < 5e-6);
    CHECK(std::abs(wrapped(found.clock.phase_at(0))) < 0.02);
    CHECK(found.tuned.tones.empty());
    CHECK(found.echoes.spread == 17);
    CHECK(std::abs(found.echoes.inverse.at(17) + link.gains[1]) < 0.06F);
}
