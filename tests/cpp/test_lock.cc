// SPDX-License-Identifier: GPL-3.0-or-later
// The tests that decide on a lock, and the states that they move between.
#include "dsp/receiver/divergence.h"
#include "dsp/receiver/follower.h"
#include "stage_rig.h"

using namespace gr::correntropy;
using namespace gr::correntropy::dsp;

namespace {

buffer<cfloat> outputs_of(const char* name, float noise, int count) {
    const dsp::link<cfloat> air(count, {1}, std::sqrt(noise), 2, constellation_points(name));
    buffer<cfloat> y(count);
    array_ops<cfloat>::current().split(air.received.data(), count, y.all());
    return y;
}

finding tested_as_16qam(const buffer<cfloat>& y, float noise, float evidence) {
    const link_setup<cfloat> setup(constellation<cfloat>(constellation_points("16qam")),
                                   tap_layout(1, 1));
    fit_test<cfloat> test(setup);
    test.start(noise);
    for (int k = 0; k < y.size(); k += block_symbols) {
        test.add(y.all() + k, setup.symbols.law(setup.symbols.shapings[0], noise), evidence);
    }
    return test.found();
}

} // namespace

TEST_CASE("the monitor finds the very symbols at which a signal begins and ends") {
    lock_monitor monitor;
    monitor.start(3, 20, 0);
    std::vector<bool> proved;
    for (int first = 0; first < 640; first += block_symbols) {
        buffer<float> each(block_symbols);
        float total = 0;
        for (int k = first; k < first + block_symbols; ++k) {
            // A few outliers in a row are an impulse, not an end.
            each.set(k - first, k >= 100 && k < 500 && k / 8 != 40 ? 1 : -1.2F);
            total += each[k - first];
        }
        const support shown{each.all(), total};
        CHECK(monitor.observe({shown, shown, 3, content::data, total > 0, false, 0}, first) ==
              (first == 512));
        CHECK((!monitor.present() || monitor.began() == 100));
        proved.push_back(monitor.proved());
    }
    CHECK(monitor.ended() == 500);
    CHECK(proved ==
          std::vector<bool>{false, false, true, true, true, true, true, true, false, false});
}

TEST_CASE("the divergence is near 0 for the law itself, and large for other points") {
    const alphabet<cfloat> symbols{constellation<cfloat>(constellation_points("16qam"))};
    const output_law<cfloat> law = symbols.law(symbols.shapings[0], 0.03F);
    const std::vector<float> even(16, 1.0F / 16);
    const divergence own = divergence_from(law, even, outputs_of("16qam", 0.03F, 2000).all());
    CHECK(std::abs(own.value) < 3 * own.deviation);
    CHECK(own.deviation < 0.01);
    CHECK(divergence_from(law, even, outputs_of("16apsk", 0.005F, 2000).all()).value > 0.3);
    const tail_counts tails = count_tails(law, even, outputs_of("16qam", 0.03F, 8000).all());
    CHECK(tails.seen == doctest::Approx(tails.expected).epsilon(0.2));
}

TEST_CASE("the fit test takes the constellation, and names what is wrong with others") {
    CHECK(tested_as_16qam(outputs_of("16qam", 1e-3F, 64), 1e-3F, 4) == finding::fits);
    CHECK(tested_as_16qam(outputs_of("16qam", 0.1F, 2048), 0.1F, 0.2F) == finding::fits);
    CHECK(tested_as_16qam(outputs_of("16qam", 0.4F, 2048), 0.4F, 0.05F) == finding::weak);
    CHECK(tested_as_16qam(outputs_of("8psk", 1e-3F, 512), 6e-3F, 2) == finding::few_points);
    CHECK(tested_as_16qam(outputs_of("64qam", 1e-3F, 2048), 0.07F, 0.3F) == finding::misfit);
    buffer<cfloat> held = outputs_of("16qam", 1e-3F, 512);
    for (int k = 1; k < held.size(); k += 2) {
        held.set(k, held[k - 1]);
    }
    CHECK(tested_as_16qam(held, 1e-3F, 4) == finding::oversampled);
}

TEST_CASE_TEMPLATE("a follower goes through every state, and locks only the signal", T, float,
                   cfloat) {
    constexpr int start = 300;
    constexpr int end = 1200;
    dsp::link<T> air(stage_rig<T>::length);
    std::fill_n(air.received.begin(), start, T{});
    std::fill(air.received.begin() + end, air.received.end(), T{});
    stage_rig<T> rig(air);
    output_queue<T> queue(stage_rig<T>::length);
    follower<T> following(rig.setup, stage_rig<T>::length);
    following.start(rig.true_model(400, 300), 0, std::nullopt, 700);
    std::vector<state> states{following.now()};
    while (following.now() != state::searching && following.tracking().has_input(rig.input)) {
        following.step(rig.input, {false, true, 0, stage_rig<T>::length}, queue);
        states.push_back(following.now());
    }
    states.erase(std::remove(states.begin(), states.end(), state::following), states.end());
    states.erase(std::unique(states.begin(), states.end()), states.end());
    CHECK(states == std::vector{state::on_trial, state::locked, state::on_trial, state::searching});
    CHECK(all_are(origin::locked, queue.origins(start), end - start));
    CHECK(std::count(queue.origins(0), queue.origins(1900), origin::locked) < end - start + 24);
    CHECK(air.error_db(queue.rows(start + 8).values, start + 8, end - start - 16) < -30);
}
