// SPDX-License-Identifier: GPL-3.0-or-later
// Each stage of acquisition alone.
#include "dsp/acquire/acquisition.h"
#include "dsp/acquire/alignment.h"
#include "dsp/acquire/trainer.h"
#include "stage_rig.h"

using namespace gr::correntropy;
using namespace gr::correntropy::dsp;

TEST_CASE_TEMPLATE("the sample store keeps its depth, and refuses what is older", T, float,
                   cfloat) {
    const std::vector<T> x = gaussian<T>(1000, 1);
    sample_store<T> store(array_ops<T>::current(), 2, 50);
    for (std::size_t k = 0; k < x.size(); k += 20) {
        store.append(&x[k], 10);
    }
    CHECK(store.read(1, 450, 50)[0] == x[901]);
    if (range_checked) {
        CHECK_THROWS_AS(store.read(0, 449, 10), std::out_of_range);
        CHECK_THROWS_AS(store.read(0, 495, 10), std::out_of_range);
    }
}

TEST_CASE_TEMPLATE("a window has unit power, no DC and no impulses", T, float, cfloat) {
    dsp::link<T> air(stage_rig<T>::length);
    for (int k = 0; k < int(air.received.size()); ++k) {
        air.received[k] = 1e4F * (air.received[k] + (k % 50 == 0 ? 30.0F : 3.0F));
    }
    stage_rig<T> rig(air);
    const window<T> stretch = rig.take(100, 1000);
    buffer<T> y(1000);
    stretch.filter(stretch.centre_tap(), y.all());
    const moment_sums<T> sums = rig.setup.ops.moments(y.all(), 1000, 0, no_limit);
    CHECK(std::abs(sums.first) < 10);
    CHECK(sums.second == doctest::Approx(980).epsilon(0.02));
    CHECK(y[0] == T{});
    CHECK(!rig.tools.take(rig.input, -500, 400));
}

TEST_CASE_TEMPLATE("constant modulus opens the eye, and decisions finish the job", T, float,
                   cfloat) {
    stage_rig<T> rig;
    const window<T> stretch = rig.take(100, 1500);
    const equalized<T> closed = open_eye(stretch, stretch.centre_tap(), 0, 0, rig.tools);
    const equalized<T> opened = open_eye(stretch, stretch.centre_tap(), 11, 14, rig.tools);
    CHECK(opened.kurtosis < closed.kurtosis - 0.08);
    CHECK(rig.tools.kurtosis().least_noise(opened.kurtosis, 1500) < 0.02);

    const candidate<T> fit =
        refine(stretch, find_carrier(stretch, opened, rig.tools), 21, 30, rig.tools);
    CHECK(evidence_for(rig.setup, fit) > 1500 * dimensions<T>);
    const candidate<T> aligned =
        evaluate(stretch, align_with_input(stretch, fit, 21, rig.tools), rig.tools);
    CHECK(rig.air.error_db(aligned.outputs, 100, 1500) < -32);
}

TEST_CASE("the carrier is found for square, cross and ring constellations") {
    for (const char* name : {"qpsk", "8psk", "32qam", "16apsk"}) {
        CAPTURE(name);
        const alphabet<cfloat> symbols{constellation<cfloat>(constellation_points(name))};
        const dsp::link<cfloat> air(500, {1}, 0.05F, 1, symbols.points.points());
        buffer<cfloat> y(500);
        for (int k = 0; k < 500; ++k) {
            y.set(k, air.received[k] * std::polar(1.0F, 0.1F * float(k)));
        }
        const buffer<float> no_excess(500);
        const spectral_line found =
            carrier_search(symbols, 0.02F).blind(y.all(), no_excess.all(), 0);
        CHECK(std::abs(found.frequency - 0.1) < 2e-4);
        CHECK(std::abs(std::remainder(found.phase - 24.95, 2 * M_PI / found.harmonic)) < 0.03);
    }
}

TEST_CASE_TEMPLATE("the whitener undoes the input's covariance", T, float, cfloat) {
    stage_rig<T> rig;
    const window<T> stretch = rig.take(100, 1500);
    const link_model<T> model = stretch.centre_tap(3, 0.5F);
    buffer<T> y(1500);
    stretch.filter(model, y.all());
    whitener<T> newton(rig.setup);
    newton.prepare(stretch.rows(), stretch.row_start(model), 1500, {21, 0, 0, 0});
    buffer<T> taps(model.taps.size());
    newton.apply(stretch.correlate(model, y.all()).all(), taps.all());
    for (int slot = 0; slot < taps.size(); ++slot) {
        CHECK(std::abs(taps[slot] / 1500.0F - model.taps[slot]) < 1e-3);
    }
}

TEST_CASE_TEMPLATE("acquisition finds a signal, and keeps to its budget in noise", T, float,
                   cfloat) {
    stage_rig<T> rig;
    const search_context<T> context{0, nullptr, false, 0, false, false};
    const hypothesis<T> none{link_model<T>(rig.setup.layout)};
    CHECK(acquisition<T>(rig.setup, rig.tools).search(rig.input, context).value_or(none).evidence >
          1);

    constexpr int blocks = 1000;
    const std::vector<T> noise = gaussian<T>(64 * blocks, 5);
    sample_store<T> input(rig.setup.ops, 1, acquisition<T>::longest_window + 64);
    acquisition<T> search(rig.setup, rig.tools);
    int found = 0;
    for (std::size_t k = 0; k < noise.size(); k += 64) {
        input.append(&noise[k], 64);
        found += int(search.search(input, context).has_value());
    }
    CHECK(found <= 2);
    CHECK(rig.tools.spent < 80 * 64 * blocks);
}

TEST_CASE_TEMPLATE("the trainer fits a true start and passes over a false one", T, float, cfloat) {
    stage_rig<T> rig;
    const std::vector<T> sequence(&rig.air.sent[700], &rig.air.sent[800]);
    trainer<T> training(rig.setup, rig.tools, sequence);
    training.expect(300);
    training.expect(700);
    std::vector<symbol_index> starts;
    while (const auto trained = training.next(rig.input, nullptr, false)) {
        starts.push_back(trained->start);
        const window<T> later = rig.take(800, 100);
        CHECK(
            rig.air.error_db(evaluate(later, later.adopt(trained->found.model), rig.tools).outputs,
                             800, 100) < -25);
    }
    CHECK(starts == std::vector<symbol_index>{700});
}
