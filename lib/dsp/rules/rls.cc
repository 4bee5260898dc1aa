// SPDX-License-Identifier: GPL-3.0-or-later
// RLS, recursive least squares: the taps that minimise
//
//   sum_i lambda^(k - i) |e_i|^2
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/rules/rls.cc"
#include "dsp/simd/targets.h"
#include <hwy/foreach_target.h>

#include "dsp/criteria/squared_error-inl.h"
#include "dsp/filter/least_squares-inl.h"
#include "dsp/rules/defaults.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

template <class T>
std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
    return std::make_unique<stepwise<least_squares<squared_error<T>>>>(
        data, update_every, squared_error<T>(), chosen.number("forgetting"), /*robust=*/false);
}

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#include "dsp/rules/dispatch-inl.h"

#if HWY_ONCE
namespace gr::correntropy::dsp {
namespace {

const rule_definition& definition() {
    static const rule_definition defined{
        {"rls",
         "Supervised. Recursive least squares: settles in a few filter lengths.",
         {forgetting_parameter()}},
        guide::desired_signal,
        complete_least_squares,
        makers_in_use,
        /*scales_with_input=*/true};
    return defined;
}

} // namespace
} // namespace gr::correntropy::dsp

gr::correntropy::rule gr::correntropy::rls(optional_number forgetting) {
    return {dsp::definition(), {value_or_empty(forgetting)}};
}
#endif
