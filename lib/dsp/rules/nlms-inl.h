// SPDX-License-Identifier: GPL-3.0-or-later
// NLMS, normalised least mean squares:
//
//   w += eta e conj(X) / |X|^2
#include "dsp/rules/criteria/squared_error-inl.h"
#include "dsp/rules/declare/defaults.h"
#include "dsp/rules/filter/gradient-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

struct nlms_rule {
    static rule_declaration declare() {
        return {"NLMS",
                "Supervised. LMS with its step divided by the input's energy.",
                {normalised_step_parameter()},
                guide::desired_signal,
                /*scales_with_input=*/true};
    }

    static constexpr auto complete = complete_normalised;

    template <class T>
    static std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
        return gradient(data, update_every, squared_error<T>(),
                        normalised_step(chosen.number("step_size")));
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
