// SPDX-License-Identifier: GPL-3.0-or-later
// MCCC, the maximum complex correntropy criterion:
//
//   w += eta exp(-|e|^2 / 2s^2) e conj(X)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/rules/mccc.cc"
#include "dsp/simd/targets.h"
#include <hwy/foreach_target.h>

#include "dsp/filter/gradient-inl.h"
#include "dsp/rules/defaults.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

template <class T>
class correntropy_criterion : public supervised_criterion<T> {
public:
    explicit correntropy_criterion(double width)
        : d_width(width), d_factor(gaussian_factor(width)) {}

    HWY_INLINE pack<T> gain(pack<T> error) const {
        return times_exp2(error, power(error) * splat(d_factor));
    }
    kernel_reading<T> reading() const { return {T{}, d_width}; }

private:
    double d_width;
    float d_factor;
};

template <class T>
std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
    return gradient(data, update_every, correntropy_criterion<T>(chosen.number("kernel_width")),
                    fixed_step(chosen.number("step_size")));
}

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#include "dsp/rules/dispatch-inl.h"

#if HWY_ONCE
namespace gr::correntropy::dsp {
namespace {

rule complete(const rule& given, const situation& where) {
    return given.with_default("step_size", step_for(supervised_share(0.01, where), where))
        .with_default("kernel_width", supervised_width(where));
}

const rule_definition& definition() {
    static const rule_definition defined{
        {"mccc",
         "Supervised. LMS that ignores errors far outside a fixed kernel.",
         {step_size_parameter("eta."), kernel_width_parameter("s, on the error's scale.")}},
        guide::desired_signal,
        complete,
        makers_in_use};
    return defined;
}

} // namespace
} // namespace gr::correntropy::dsp

gr::correntropy::rule gr::correntropy::mccc(optional_number step_size,
                                            optional_number kernel_width) {
    return {dsp::definition(), {value_or_empty(step_size), value_or_empty(kernel_width)}};
}
#endif
