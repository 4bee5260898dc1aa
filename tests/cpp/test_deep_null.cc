// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals.h"

#include "dsp/detect/doubt_filter.h"
#include "dsp/receiver/auto_kernel.h"

namespace gr::correntropy::dsp {
namespace {

TEST_CASE_TEMPLATE("the doubt filter's cost is that with the sample's best error", T, float,
                   cfloat) {
    constexpr int count = 6;
    constexpr float variance = 0.7F;
    const std::vector<T> symbols = gaussian<T>(count, 1);
    const std::vector<T> targets = gaussian<T>(count, 2);
    const std::vector<T> weights = gaussian<T>(count, 3);
    buffer<T> plain(2);
    plain.set(0, 2);
    plain.set(1, as_sample<T>({0.5F, -1}));
    const auto error_of = [&](int k, T target, view<T> row) {
        for (int age = 0; age < row.size() && age <= k; ++age) {
            target -= row[age] * symbols[k - age];
        }
        return target;
    };

    doubt_filter<T> filter(count + 2);
    filter.add(variance);
    float cost = 0;
    float plain_cost = 0;
    float precision = 1 / variance;
    T match{};
    for (int k = 0; k < count; ++k) {
        T target = targets[k];
        const view<T> row = filter.apply(target, plain.all(), &weights[k]);
        cost += power(error_of(k, target, row));
        const T error = error_of(k, targets[k], plain.all());
        plain_cost += power(error);
        match += conjugate(weights[k]) * error;
        precision += power(weights[k]);
    }
    CHECK(cost == doctest::Approx(plain_cost - power(match) / precision).epsilon(1e-4));
}

TEST_CASE_TEMPLATE("the engine detects sequences on a null, through impulses", T, float, cfloat) {
    constexpr int count = 4000;
    link<T> data(count, {0.407F, 0.815F, 0.407F}, 0.04F);
    for (int k = 0; k < count; k += 97) {
        data.received[k] += k % 2 == 0 ? T(4) : erased_sample<T>;
    }
    auto_kernel<T> kernel(
        auto_kernel<T>::checked_settings(usual_points<T>(), 21, 1, true, {}, true));
    std::vector<T> y(count + kernel.delay());
    kernel.process(data.received.data(), count, {y.data(), nullptr, nullptr, 0});
    kernel.peek(nullptr, 0, {y.data(), nullptr, nullptr, count});
    CHECK(kernel.readings().sequences);
    CHECK(data.error_db(&y[2500 + kernel.delay() + 1], 2500, 1400) < -24);
    CHECK(std::abs(kernel.channel()[15] - T(0.815F)) < 0.02F);
}

} // namespace
} // namespace gr::correntropy::dsp
