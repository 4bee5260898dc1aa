// SPDX-License-Identifier: GPL-3.0-or-later
// MCCC-VC as published: MCCC with a variable centre c and an adaptive width s.
//
//   w += eta exp(-|e - c|^2 / 2s^2) (e - c) conj(X)
//   c = the median, or mean, of the last T errors
//   1 / s^2 += eta_s / pi * their mean width balance
#include "dsp/rules/criteria/error_window-inl.h"
#include "dsp/rules/criteria/width_balance-inl.h"
#include "dsp/rules/declare/defaults.h"
#include "dsp/rules/filter/gradient-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

template <class T>
class variable_centre : public supervised_criterion<T> {
public:
    explicit variable_centre(const rule& chosen)
        : d_window(int(chosen.number("window")),
                   chosen.value("centre") == parameter_value("median")),
          d_first_factor(gaussian_factor(chosen.number("kernel_width"))), d_factor(d_first_factor),
          d_factor_step(float(chosen.number("width_step") / M_PI * (-log2_e / 2))) {}

    HWY_INLINE pack<T> gain(pack<T> error) const {
        const auto z = error - splat(d_centre);
        return times_exp2(z, power(z) * splat(d_factor));
    }

    static int room() { return 1; }

    HWY_INLINE void observe(view<T> errors, int /*count*/) {
        d_window.add(errors[0]);
        d_centre = d_window.centre();
        const auto centre = splat(d_centre);
        const vec factor = splat(d_factor);
        const float balance =
            sum(d_window.fold(splat(0.0F), [&](pack<T> error, vec total) HWY_ATTR {
                return add_width_balance<T>(power(error - centre) * factor, total);
            }));
        const float moved = (d_factor - d_factor_step * width_balance_offset<T>)+d_factor_step /
                            float(d_window.count()) * balance;
        // Keeps the width within a factor of 1000 of where it began. Factors are negative.
        d_factor = std::min(std::max(d_first_factor * 1e6F, moved), d_first_factor * 1e-6F);
    }

    void forget() {
        d_window.clear();
        d_centre = T{};
        d_factor = d_first_factor;
    }

    kernel_reading<T> reading() const { return {d_centre, std::sqrt(-log2_e / (2.0 * d_factor))}; }

private:
    error_window<T> d_window;
    T d_centre{};
    /// 1 / s^2 is held as gaussian_factor(s).
    float d_first_factor;
    float d_factor;
    float d_factor_step;
};

struct mccc_vc_rule {
    static rule_declaration declare() {
        return {"MCCC-VC",
                "Supervised. MCCC whose kernel follows the noise's centre and width, as published.",
                {step_size_parameter("eta.", "0.048 / (L power); in adaptive_filter, 0.0048 / L"),
                 supervised_width_parameter("s at the start, on the error's scale."),
                 real_parameter("width_step", "eta_s, the step of 1 / s^2; 0 fixes the width.",
                                "0.0004 / power; in adaptive_filter, 0.0004", 0, 1e30),
                 count_parameter("window", "T, the errors that set the centre and width.", "100", 1,
                                 4096),
                 choice_parameter("centre", "How the centre is found.", {"median", "mean"})},
                guide::desired_signal};
    }

    static rule complete(const rule& given, const situation& where) {
        return given.with_default("step_size", step_for(supervised_share(0.0048, where), where))
            .with_default("kernel_width", supervised_width(where))
            .with_default("width_step", 4e-4 / where.power)
            .with_default("window", 100.0)
            .with_default("centre", std::string("median"));
    }

    template <class T>
    static std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
        return gradient(data, update_every, variable_centre<T>(chosen),
                        fixed_step(chosen.number("step_size")));
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
