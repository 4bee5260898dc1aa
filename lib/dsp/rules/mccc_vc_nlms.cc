// SPDX-License-Identifier: GPL-3.0-or-later
// Scale-free MCCC-VC with a normalised step; q and z are those of scale_free_correntropy:
//
//   w += eta q z conj(X) / |X|^2
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/rules/mccc_vc_nlms.cc"
#include "dsp/simd/targets.h"
#include <hwy/foreach_target.h>

#include "dsp/criteria/scale_free_correntropy-inl.h"
#include "dsp/filter/gradient-inl.h"
#include "dsp/rules/defaults.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

template <class T>
std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
    return gradient(data, update_every, scale_free_correntropy<T>(data.points),
                    normalised_step(chosen.number("step_size")));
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
        {"mccc_vc_nlms",
         "Supervised. NLMS that ignores impulses and an offset in the noise, at any signal scale.",
         {step_size_parameter("The share of each error that is removed; stable below 2.")}},
        guide::desired_signal,
        complete_normalised,
        makers_in_use,
        /*scales_with_input=*/true};
    return defined;
}

} // namespace
} // namespace gr::correntropy::dsp

gr::correntropy::rule gr::correntropy::mccc_vc_nlms(optional_number step_size) {
    return {dsp::definition(), {value_or_empty(step_size)}};
}
#endif
