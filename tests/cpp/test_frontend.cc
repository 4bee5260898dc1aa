// SPDX-License-Identifier: GPL-3.0-or-later
// The stages that raw samples pass through.
#include "dsp/frontend/tuner.h"
#include "raw_signals.h"

using namespace gr::correntropy::dsp;

namespace {

void feed(tuner<cfloat>& front, const std::vector<cfloat>& x, std::size_t first, std::size_t last) {
    while (first < last) {
        const int part = int(std::min<std::size_t>(last - first, front.room()));
        front.take(&x[first], part);
        first += part;
    }
}

} // namespace

TEST_CASE("a half-band filter keeps its band with no delay, and stops what would fold onto it") {
    for (const double frequency : {0.2, 0.31}) {
        std::vector<cfloat> x = tone_of(frequency, 2000);
        x.resize(halfband(0.2).decimate(x.data(), 2000));
        CHECK(distance_db(x, tone_of(0.4, 1000, frequency < 0.25 ? 1 : 0), 50) < -70);
    }
}

TEST_CASE("the tuner's output reads the same however it was tuned") {
    constexpr double sps = 40;
    const std::vector<cfloat> x = tone_of(7.3 / sps, 40000);
    tuner<cfloat> front(sps, 7);
    feed(front, x, 0, 20000);
    front.set_centre(7.8);
    feed(front, x, 20000, x.size());
    front.finish();
    CHECK(front.output().sps() == 5);
    resampler wide = resampler::wide(front.output());
    for (const double start : {50, 600}) {
        const excerpt y = wide.sample({{0, 0, 7.3}, {}, {}}, {start, start + 300}, 0.37);
        CHECK(distance_db(y.samples, tone_of(0, y.size())) < -50);
    }
}

TEST_CASE("the matched filter gives the symbols at their instants, less DC and tones") {
    raw_link air({3.3, 1, 0.2}, 300, "qpsk", 99);
    const tuning tuned{{0, 0, 0.2}, {2, 1}, {{{0, 0, 0.4}, 3}}};
    const std::vector<cfloat> interference = tone_of(0.4 / 3.3, int(air.samples.size()), 3);
    baseband held(3.3, false);
    std::transform(air.samples.begin(), air.samples.end(), interference.begin(),
                   held.extend(int(air.samples.size())),
                   [&](cfloat a, cfloat b) { return a + b + tuned.dc; });
    const excerpt y = resampler::matched(held, 0.35).sample(tuned, {0, 280}, 1);
    CHECK(distance_db(y.samples, air.sent, 20) < -35);
}

TEST_CASE("IQ imbalance is measured, and balanced input is left alone") {
    for (const cfloat image : {cfloat(), cfloat(0.05F, -0.08F)}) {
        iq_balance balance;
        for (unsigned seed = 0; seed < 40; ++seed) {
            std::vector<cfloat> x = gaussian<cfloat>(1024, seed);
            stream_ops::add_tone(5, {0.1 * seed, 1e-3}, 1024, x.data());
            stream_ops::add_mirror(x.data(), 1024, image, x.data());
            balance.correct(x.data(), 1024);
        }
        CHECK(std::abs(balance.share() + image) <= 0.1F * std::abs(image));
    }
}
