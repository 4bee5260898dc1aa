// SPDX-License-Identifier: GPL-3.0-or-later
// LMS, least mean squares:
//
//   w += eta e conj(X)
#include "dsp/rules/criteria/squared_error-inl.h"
#include "dsp/rules/declare/defaults.h"
#include "dsp/rules/filter/gradient-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

struct lms_rule {
    static rule_declaration declare() {
        return {"LMS",
                "Supervised. Least mean squares.",
                {step_size_parameter("eta.", "0.048 / (L power); in adaptive_filter, 0.0048 / L")},
                guide::desired_signal};
    }

    static rule complete(const rule& given, const situation& where) {
        return given.with_default("step_size", step_for(supervised_share(0.0048, where), where));
    }

    template <class T>
    static std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
        return gradient(data, update_every, squared_error<T>(),
                        fixed_step(chosen.number("step_size")));
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
