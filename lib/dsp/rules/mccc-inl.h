// SPDX-License-Identifier: GPL-3.0-or-later
// MCCC, the maximum complex correntropy criterion:
//
//   w += eta exp(-|e|^2 / 2s^2) e conj(X)
#include "dsp/rules/declare/defaults.h"
#include "dsp/rules/filter/gradient-inl.h"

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

struct mccc_rule {
    static rule_declaration declare() {
        return {"MCCC",
                "Supervised. LMS that ignores errors far outside a fixed kernel.",
                {step_size_parameter("eta.", "0.1 / (L power); in adaptive_filter, 0.01 / L"),
                 supervised_width_parameter("s, on the error's scale.")},
                guide::desired_signal};
    }

    static rule complete(const rule& given, const situation& where) {
        return given.with_default("step_size", step_for(supervised_share(0.01, where), where))
            .with_default("kernel_width", supervised_width(where));
    }

    template <class T>
    static std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
        return gradient(data, update_every, correntropy_criterion<T>(chosen.number("kernel_width")),
                        fixed_step(chosen.number("step_size")));
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
