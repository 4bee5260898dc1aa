// SPDX-License-Identifier: GPL-3.0-or-later
// Scale-free MCCC-VC by least squares; q and c are those of scale_free_correntropy. It minimises
//
//   sum_i lambda^(k - i) q_i |e_i - c_i|^2
#include "dsp/rules/criteria/scale_free_correntropy-inl.h"
#include "dsp/rules/declare/defaults.h"
#include "dsp/rules/filter/least_squares-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

struct mccc_vc_rls_rule {
    static rule_declaration declare() {
        return {"MCCC-VC RLS",
                "Supervised. RLS that ignores impulses and an offset in the noise, at any signal "
                "scale.",
                {forgetting_parameter()},
                guide::desired_signal,
                /*scales_with_input=*/true};
    }

    static constexpr auto complete = complete_least_squares;

    template <class T>
    static std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
        return std::make_unique<stepwise<least_squares<scale_free_correntropy<T>>>>(
            data, update_every, scale_free_correntropy<T>(data.points), chosen.number("forgetting"),
            /*robust=*/true);
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
