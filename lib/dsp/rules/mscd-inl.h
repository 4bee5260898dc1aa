// SPDX-License-Identifier: GPL-3.0-or-later
// MSCD, the mean squared correntropy distance. V_S is the mean of G(A_a - A_b) over all pairs of
// points, and V_Y[m] that of G(dy) over the pairs m apart among the last N outputs:
//
//   w -= mu / s^2 * sum_{m=1..P} (V_S - V_Y[m]) * mean(G(dy) dy conj(dX))
#include "dsp/rules/declare/defaults.h"
#include "dsp/rules/filter/lag_correntropy-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

struct mscd_rule {
    static rule_declaration declare() {
        return {
            "MSCD",
            "Blind. Matches the output's correntropy at each lag to that of independent symbols.",
            {step_size_parameter("mu.",
                                 "0.01 on 4-PAM with 11 taps, and scaled to act alike elsewhere"),
             kernel_width_parameter("s, on the constellation's scale.", "1.25 sqrt(power)"),
             count_parameter("window", "N, the outputs that are paired.", "20", 2, 1024),
             count_parameter("lags", "P, the lags compared; less than the window.",
                             "10, or window - 1 if that is less", 1, 256)},
            guide::statistics};
    }

    static rule complete(const rule& given, const situation& where) {
        const rule windowed = given.with_default("window", 20.0);
        const double window = windowed.number("window");
        // On 4-PAM with 11 taps these are the paper's width of 2.8 and step of 0.01.
        const rule sized = windowed.with_default("lags", std::min(10.0, window - 1))
                               .with_default("kernel_width", 1.2522 * std::sqrt(where.power));
        if (sized.number("lags") >= window) {
            refuse("lags must be less than window, which is ", window, ", got ",
                   sized.number("lags"));
        }
        return sized.with_default("step_size", std::pow(sized.number("kernel_width"), 4) *
                                                   step_for(0.00895, where, int(window) / 2));
    }

    template <class T>
    static std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
        return std::make_unique<stepwise<lag_correntropy<T>>>(
            data, update_every, chosen.number("step_size"), chosen.number("kernel_width"),
            int(chosen.number("window")), int(chosen.number("lags")));
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
