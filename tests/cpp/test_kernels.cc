// SPDX-License-Identifier: GPL-3.0-or-later
// Both engines from end to end, which is what shows that a processor runs all the vector code.
#include "dsp/receiver/auto_kernel.h"
#include "dsp/rules/filter/filter_kernel.h"
#include "signals.h"

using namespace gr::correntropy;
using namespace gr::correntropy::dsp;

TEST_CASE_TEMPLATE("every rule of the papers cleans a mild channel", T, float, cfloat) {
    constexpr int count = 8000;
    const dsp::link<T> air(count, {1, {0.12F, 0.05F}});
    const double before = air.error_db(air.received, 0, count);
    on_every_target([&] {
        for (const rule& chosen : {scip(), cip(), mccc(), mckrsl(), mccc_vc(), mccc_vc_nlms(),
                                   mccc_vc_rls(), lms(), nlms(), rls()}) {
            for (const int update_every : {1, 16}) {
                CAPTURE(chosen.name());
                filter_kernel<T> kernel({constellation<T>(usual_points<T>()), 11, 1, update_every},
                                        chosen);
                std::vector<T> y(count);
                kernel.process(air.received.data(), nullptr, count, y.data(), nullptr);
                CHECK(air.error_db(&y[count - 1000], count - 1000 - kernel.delay(), 1000) <
                      before - 8);
            }
        }
    });
}

TEST_CASE_TEMPLATE("the canceller finds a short path and a long one", T, float, cfloat) {
    constexpr int count = 16000;
    const std::vector<T> x = gaussian<T>(count, 1);
    on_every_target([&] {
        for (const int taps : {8, 300}) {
            std::vector<T> d = gaussian<T>(count, 2, 0.01F);
            for (int k = taps; k < count; ++k) {
                d[k] += 0.5F * x[k - (taps - 1)];
            }
            filter_kernel<T> kernel({std::nullopt, taps}, mccc_vc_kalman());
            kernel.process(x.data(), d.data(), count, std::vector<T>(count).data(), nullptr);
            CHECK(std::abs(kernel.taps().back() - T(0.5F)) < 0.01F);
            CHECK(kernel.mer() > 28);
        }
    });
}

TEST_CASE_TEMPLATE("the automatic receiver locks, and repairs impulses", T, float, cfloat) {
    constexpr int count = 4000;
    dsp::link<T> air(count);
    for (int k = 30; k < count; k += 61) {
        air.received[k] += 5;
    }
    on_every_target([&] {
        auto_kernel<T> kernel(
            auto_kernel<T>::checked_settings(usual_points<T>(), 21, 1, true, {}, true));
        std::vector<T> y(count);
        kernel.process(air.received.data(), count, {y.data(), nullptr, nullptr, 0});
        CHECK(kernel.locked());
        CHECK(air.error_db(&y[2000], 2000 - kernel.delay(), 2000) < -29);
    });
}

TEST_CASE_TEMPLATE("training marks, gaps and the stream's end stay within the stored input", T,
                   float, cfloat) {
    constexpr int count = 14000;
    dsp::link<T> air(count);
    std::fill_n(&air.received[13200], 150, erased_sample<T>);
    // A second mark comes while the first one's long sequence is still being fitted.
    auto_kernel<T> kernel(auto_kernel<T>::checked_settings(usual_points<T>(), 21, 1, true,
                                                           {&air.sent[0], &air.sent[13000]}, true));
    kernel.start_training(0);
    kernel.start_training(100);
    std::vector<T> y(count + kernel.delay());
    std::vector<float> bits(y.size() * kernel.bits_per_symbol());
    kernel.process(air.received.data(), count, {y.data(), nullptr, nullptr, 0, bits.data()});
    kernel.peek(nullptr, 0, {y.data(), nullptr, nullptr, count, bits.data()});
    CHECK(air.error_db(&y[kernel.delay()], 0, 13000) < -30);
    CHECK(air.error_db(&y[13400 + kernel.delay()], 13400, 590) < -30);
    CHECK(bits.back() != 0);
}
