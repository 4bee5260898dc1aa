// SPDX-License-Identifier: GPL-3.0-or-later
// RLS, recursive least squares: the taps that minimise
//
//   sum_i lambda^(k - i) |e_i|^2
#include "dsp/rules/criteria/squared_error-inl.h"
#include "dsp/rules/declare/defaults.h"
#include "dsp/rules/filter/least_squares-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

struct rls_rule {
    static rule_declaration declare() {
        return {"RLS",
                "Supervised. Recursive least squares: settles in a few filter lengths.",
                {forgetting_parameter()},
                guide::desired_signal,
                /*scales_with_input=*/true};
    }

    static constexpr auto complete = complete_least_squares;

    template <class T>
    static std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
        return std::make_unique<stepwise<least_squares<squared_error<T>>>>(
            data, update_every, squared_error<T>(), chosen.number("forgetting"), /*robust=*/false);
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
