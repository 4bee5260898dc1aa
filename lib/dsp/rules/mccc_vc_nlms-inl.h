// SPDX-License-Identifier: GPL-3.0-or-later
// Scale-free MCCC-VC with a normalised step; q and z are those of scale_free_correntropy:
//
//   w += eta q z conj(X) / |X|^2
#include "dsp/rules/criteria/scale_free_correntropy-inl.h"
#include "dsp/rules/declare/defaults.h"
#include "dsp/rules/filter/gradient-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

struct mccc_vc_nlms_rule {
    static rule_declaration declare() {
        return {"MCCC-VC NLMS",
                "Supervised. NLMS that ignores impulses and an offset in the noise, at any signal "
                "scale.",
                {normalised_step_parameter()},
                guide::desired_signal,
                /*scales_with_input=*/true};
    }

    static constexpr auto complete = complete_normalised;

    template <class T>
    static std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
        return gradient(data, update_every, scale_free_correntropy<T>(data.points),
                        normalised_step(chosen.number("step_size")));
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
