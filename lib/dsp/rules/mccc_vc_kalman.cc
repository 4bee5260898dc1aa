// SPDX-License-Identifier: GPL-3.0-or-later
// A Kalman filter on the taps, which sets its own step from its own uncertainty. Like MCCC-VC it
// ignores impulses and the noise's mean. Its parts are in dsp/cancel.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/rules/mccc_vc_kalman.cc"
#include "dsp/simd/targets.h"
#include <hwy/foreach_target.h>

#include "dsp/cancel/canceller-inl.h"
#include "dsp/rules/defaults.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

template <class T>
std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int /*update_every*/) {
    return std::make_unique<canceller<T>>(data, chosen.number("tracking"));
}

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#include "dsp/rules/dispatch-inl.h"

#if HWY_ONCE
namespace gr::correntropy::dsp {
namespace {

rule complete(const rule& given, const situation& /*where*/) {
    return given.with_default("tracking", 1.0);
}

const rule_definition& definition() {
    static const rule_definition defined{
        {"mccc_vc_kalman",
         "Supervised, for adaptive_filter only. Sets its own step, ignores impulses and an offset "
         "in the noise, and never makes the desired signal louder.",
         {{"tracking", "How readily it follows a path that changes; 0 takes the path as fixed.",
           parameter::kind::real, 0, 1}}},
        guide::desired_stream,
        complete,
        makers_in_use};
    return defined;
}

} // namespace
} // namespace gr::correntropy::dsp

gr::correntropy::rule gr::correntropy::mccc_vc_kalman(optional_number tracking) {
    return {dsp::definition(), {value_or_empty(tracking)}};
}
#endif
