// SPDX-License-Identifier: GPL-3.0-or-later
// LMS, least mean squares:
//
//   w += eta e conj(X)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/rules/lms.cc"
#include "dsp/simd/targets.h"
#include <hwy/foreach_target.h>

#include "dsp/criteria/squared_error-inl.h"
#include "dsp/filter/gradient-inl.h"
#include "dsp/rules/defaults.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

template <class T>
std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
    return gradient(data, update_every, squared_error<T>(), fixed_step(chosen.number("step_size")));
}

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#include "dsp/rules/dispatch-inl.h"

#if HWY_ONCE
namespace gr::correntropy::dsp {
namespace {

rule complete(const rule& given, const situation& where) {
    return given.with_default("step_size", step_for(supervised_share(0.0048, where), where));
}

const rule_definition& definition() {
    static const rule_definition defined{
        {"lms", "Supervised. Least mean squares.", {step_size_parameter("eta.")}},
        guide::desired_signal,
        complete,
        makers_in_use};
    return defined;
}

} // namespace
} // namespace gr::correntropy::dsp

gr::correntropy::rule gr::correntropy::lms(optional_number step_size) {
    return {dsp::definition(), {value_or_empty(step_size)}};
}
#endif
