// SPDX-License-Identifier: GPL-3.0-or-later
// MCKRSL, the minimum complex kernel risk-sensitive loss, with k = exp(-|e|^2 / 2s^2):
//
//   w += eta exp(lambda (1 - k)) k e conj(X)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/rules/mckrsl.cc"
#include "dsp/simd/targets.h"
#include <hwy/foreach_target.h>

#include "dsp/filter/gradient-inl.h"
#include "dsp/rules/defaults.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

template <class T>
class risk_sensitive_loss : public supervised_criterion<T> {
public:
    risk_sensitive_loss(double width, double risk)
        : d_width(width), d_factor(gaussian_factor(width)), d_risk(float(risk) * log2_e) {}

    HWY_INLINE pack<T> gain(pack<T> error) const {
        const vec kernel = exp2(power(error) * splat(d_factor));
        return error * kernel * exp2(mul_add(kernel, splat(-d_risk), splat(d_risk)));
    }
    kernel_reading<T> reading() const { return {T{}, d_width}; }

private:
    double d_width;
    float d_factor;
    float d_risk;
};

template <class T>
std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
    return gradient(data, update_every,
                    risk_sensitive_loss<T>(chosen.number("kernel_width"), chosen.number("risk")),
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
    const rule sized =
        given.with_default("kernel_width", supervised_width(where)).with_default("risk", 3.0);
    // The most that the risk term multiplies the step by.
    const double risk = std::max(sized.number("risk"), 1.0);
    const double boost = std::exp(risk - 1) / risk;
    return sized.with_default("step_size",
                              step_for(supervised_share(0.004433, where), where) / boost);
}

const rule_definition& definition() {
    static const rule_definition defined{
        {"mckrsl",
         "Supervised. MCCC with extra weight on errors of about the kernel's width.",
         {step_size_parameter("eta."),
          kernel_width_parameter("s, on the error's scale."),
          {"risk", "lambda; 0 gives MCCC.", parameter::kind::real, 0, 50}}},
        guide::desired_signal,
        complete,
        makers_in_use};
    return defined;
}

} // namespace
} // namespace gr::correntropy::dsp

gr::correntropy::rule gr::correntropy::mckrsl(optional_number step_size,
                                              optional_number kernel_width, optional_number risk) {
    return {dsp::definition(),
            {value_or_empty(step_size), value_or_empty(kernel_width), value_or_empty(risk)}};
}
#endif
