// SPDX-License-Identifier: GPL-3.0-or-later
// Each stage of tracking and detection alone.
#include "dsp/detect/impulse_remover.h"
#include "dsp/track/tracker.h"
#include "stage_rig.h"

using namespace gr::correntropy;
using namespace gr::correntropy::dsp;

namespace {

/// Equalizes the block at `position` with no tracker.
template <class T>
symbol_block<T> equalize(stage_rig<T>& rig, input_stage<T>& loader, const link_model<T>& model,
                         symbol_index position) {
    symbol_block<T> block(rig.setup);
    loader.start(model);
    loader.load(rig.input, position, model, false, block);
    filter_rows(rig.setup, model, block.rows, 0, block.filtered.all());
    block.carrier = {position, model.carrier.phase_at(position), model.carrier.frequency};
    block.turn_steadily();
    block.take_carrier_off();
    block.noise = model.noise;
    block.prior = rig.setup.symbols.shapings[0];
    return block;
}

/// The error power that the filters leave on a phase with this sweep and walk.
double phase_error(double sweep, float walk) {
    const std::vector<float> noise = gaussian<float>(1000, 1, 0.02F);
    const std::vector<float> steps = gaussian<float>(1000, 2);
    phase_filters filters(0.7F);
    filters.start({}, 0, 0.0064, 100);
    double wandered = 0;
    double total = 0;
    for (symbol_index n = 0; n < 1000; ++n) {
        wandered += 4 * walk * steps[n];
        const double phase = wandered + sweep * power(16.0 * double(n) + 7.5) / 2;
        const auto error = [&] {
            return std::remainder(phase - filters.line(16 * n, 16).phase_at(16 * n + 7) -
                                      filters.line(16 * n, 16).frequency / 2,
                                  2 * M_PI);
        };
        const carrier expected = filters.line(16 * n, 16);
        filters.update(16 * n, 16, expected.phase + 7.5 * expected.frequency + error() + noise[n],
                       4e-4);
        total += n >= 200 ? power(error()) : 0;
    }
    return total / 800;
}

} // namespace

TEST_CASE("the phase filters narrow on a steady carrier, and widen on a moving one") {
    CHECK(phase_error(0, 0) < 3e-5);
    CHECK(phase_error(1e-4, 0) < 1e-4);
    CHECK(phase_error(0, 0.02F) < 4.5e-4);
}

TEST_CASE("the carrier tracker pulls in a phase error within the block that shows it") {
    stage_rig<cfloat> rig;
    link_model<cfloat> model = rig.true_model().model;
    model.carrier.phase += 0.08;
    input_stage<cfloat> loader(rig.setup);
    symbol_block<cfloat> block = equalize(rig, loader, model, 64);
    CHECK(rig.air.error_db(block.y(), 64, 64) > -23);
    carrier_tracker<cfloat> loop(rig.setup);
    loop.start(model, 0, 64);
    CHECK(loop.follow(block, 64));
    CHECK(rig.air.error_db(block.y(), 64, 64) < -30);
}

TEST_CASE_TEMPLATE("the remover rebuilds a hit sample that the input stage has shrunk", T, float,
                   cfloat) {
    dsp::link<T> air(stage_rig<T>::length);
    air.received[1030] += 20.0F;
    stage_rig<T> rig(air);
    const link_model<T> model = rig.true_model().model;
    input_stage<T> loader(rig.setup);
    symbol_block<T> block = equalize(rig, loader, model, 1000);
    REQUIRE(block.limited.size() == 1);
    CHECK(block.limited[0].at == 30);

    impulse_remover<T> remover(rig.setup);
    CHECK(remover.detect(block, model, true).impulses == 1);
    std::array<float, block_symbols> reliability{};
    std::array<float, block_symbols> variance{};
    remover.emit(block, false, reliability.data(), variance.data());
    CHECK(air.error_db(block.y(), 1000, 64) < -30);
    CHECK(variance[30] > 3 * variance[5]);
    CHECK(reliability[5] == 1);
}

TEST_CASE_TEMPLATE("wander follows a slow error, and leaves a white one alone", T, float, cfloat) {
    for (const float size : {0.0F, 3.0F}) {
        const std::vector<T> noise = gaussian<T>(64 * 40, 2);
        const auto slow = [size](int k) { return size * std::sin(float(k) / 30); };
        wander<T> follower(array_ops<T>::current());
        bool correcting = false;
        for (int first = 0; first < 64 * 33; first += 64) {
            const bool looks = follower.wants_block();
            for (int k = 0; looks && k < 64 + wander<T>::reach; ++k) {
                follower.errors().set(k, noise[first + k] + slow(first + k));
            }
            correcting = looks ? follower.estimate() : correcting;
        }
        CHECK(correcting == (size > 0));
        CHECK((!correcting || std::abs(follower.correction()[32] - slow(64 * 32 + 32)) < 0.8));
    }
}

TEST_CASE_TEMPLATE("the tracker's steps bring rough taps to the noise floor", T, float, cfloat) {
    stage_rig<T> rig;
    hypothesis<T> rough = rig.true_model();
    rough.model.taps.set(4, rough.model.taps[4] + 0.08F);
    rough.model.noise = 0.01F;
    rough.model.fitted_symbols = 0;
    tracker<T> tracking(rig.setup);
    tracking.start(rough, 32);
    std::array<T, block_symbols> y{};
    std::array<float, block_symbols> reliability{};
    std::array<float, block_symbols> variance{};
    std::vector<double> errors;
    while (tracking.has_input(rig.input)) {
        const auto first = int(tracking.position());
        const block_report block = tracking.step(
            rig.input, {0, true, true}, {y.data(), reliability.data(), variance.data()},
            [](const block_report& /*report*/, view<T> /*outputs*/) {});
        CHECK(block.taught);
        errors.push_back(rig.air.error_db(y, first, 64));
    }
    CHECK(errors.front() > -24);
    CHECK(errors.back() < -31);
}
