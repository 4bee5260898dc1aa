// SPDX-License-Identifier: GPL-3.0-or-later
// NLMS, normalised least mean squares:
//
//   w += eta e conj(X) / |X|^2
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/rules/nlms.cc"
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
    return gradient(data, update_every, squared_error<T>(),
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
        {"nlms",
         "Supervised. LMS with its step divided by the input's energy.",
         {step_size_parameter("The share of each error that is removed; stable below 2.")}},
        guide::desired_signal,
        complete_normalised,
        makers_in_use,
        /*scales_with_input=*/true};
    return defined;
}

} // namespace
} // namespace gr::correntropy::dsp

gr::correntropy::rule gr::correntropy::nlms(optional_number step_size) {
    return {dsp::definition(), {value_or_empty(step_size)}};
}
#endif
