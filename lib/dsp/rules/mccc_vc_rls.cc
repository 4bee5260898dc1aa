// SPDX-License-Identifier: GPL-3.0-or-later
// Scale-free MCCC-VC by least squares; q and c are those of scale_free_correntropy. It minimises
//
//   sum_i lambda^(k - i) q_i |e_i - c_i|^2
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/rules/mccc_vc_rls.cc"
#include "dsp/simd/targets.h"
#include <hwy/foreach_target.h>

#include "dsp/criteria/scale_free_correntropy-inl.h"
#include "dsp/filter/least_squares-inl.h"
#include "dsp/rules/defaults.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

template <class T>
std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
    return std::make_unique<stepwise<least_squares<scale_free_correntropy<T>>>>(
        data, update_every, scale_free_correntropy<T>(data.points), chosen.number("forgetting"),
        /*robust=*/true);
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
        {"mccc_vc_rls",
         "Supervised. RLS that ignores impulses and an offset in the noise, at any signal scale.",
         {forgetting_parameter()}},
        guide::desired_signal,
        complete_least_squares,
        makers_in_use,
        /*scales_with_input=*/true};
    return defined;
}

} // namespace
} // namespace gr::correntropy::dsp

gr::correntropy::rule gr::correntropy::mccc_vc_rls(optional_number forgetting) {
    return {dsp::definition(), {value_or_empty(forgetting)}};
}
#endif
