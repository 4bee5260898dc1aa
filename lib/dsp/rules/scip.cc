// SPDX-License-Identifier: GPL-3.0-or-later
// SCIP, the simplified cross-information potential, with G(u) = exp(-|u|^2 / 2s^2) / (s sqrt(2
// pi)):
//
//   w += mu / (M s^2) * sum_m (A_m - y) G(A_m - y) * conj(X)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/rules/scip.cc"
#include "dsp/simd/targets.h"
#include <hwy/foreach_target.h>

#include "dsp/criteria/information_potential-inl.h"
#include "dsp/filter/gradient-inl.h"
#include "dsp/rules/defaults.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

template <class T>
std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
    const double width = chosen.number("kernel_width");
    const double scale = potential_scale(double(data.points->points().size()), width);
    return gradient(data, update_every, information_potential<T>(*data.points, width),
                    fixed_step(chosen.number("step_size") / scale));
}

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#include "dsp/rules/dispatch-inl.h"

#if HWY_ONCE
namespace gr::correntropy::dsp {
namespace {

rule complete(const rule& given, const situation& where) {
    return complete_potential(given, where, 0);
}

const rule_definition& definition() {
    static const rule_definition defined{
        {"scip",
         "Blind. Pulls each output towards the points near it, and ignores outputs far from all.",
         {step_size_parameter("mu."), kernel_width_parameter("s, on the constellation's scale.")}},
        guide::points,
        complete,
        makers_in_use};
    return defined;
}

} // namespace
} // namespace gr::correntropy::dsp

gr::correntropy::rule gr::correntropy::scip(optional_number step_size,
                                            optional_number kernel_width) {
    return {dsp::definition(), {value_or_empty(step_size), value_or_empty(kernel_width)}};
}
#endif
