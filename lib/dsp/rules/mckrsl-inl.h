// SPDX-License-Identifier: GPL-3.0-or-later
// MCKRSL, the minimum complex kernel risk-sensitive loss, with k = exp(-|e|^2 / 2s^2):
//
//   w += eta exp(lambda (1 - k)) k e conj(X)
#include "dsp/rules/declare/defaults.h"
#include "dsp/rules/filter/gradient-inl.h"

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

struct mckrsl_rule {
    static rule_declaration declare() {
        return {"MCKRSL",
                "Supervised. MCCC with extra weight on errors of about the kernel's width.",
                {step_size_parameter(
                     "eta.", "At a risk of 3, 0.018 / (L power); in adaptive_filter, 0.0018 / L"),
                 supervised_width_parameter("s, on the error's scale."),
                 real_parameter("risk", "lambda; 0 gives MCCC.", "3", 0, 50)},
                guide::desired_signal};
    }

    static rule complete(const rule& given, const situation& where) {
        const rule sized =
            given.with_default("kernel_width", supervised_width(where)).with_default("risk", 3.0);
        // The most that the risk term multiplies the step by.
        const double risk = std::max(sized.number("risk"), 1.0);
        const double boost = std::exp(risk - 1) / risk;
        return sized.with_default("step_size",
                                  step_for(supervised_share(0.004433, where), where) / boost);
    }

    template <class T>
    static std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
        return gradient(
            data, update_every,
            risk_sensitive_loss<T>(chosen.number("kernel_width"), chosen.number("risk")),
            fixed_step(chosen.number("step_size")));
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
