// SPDX-License-Identifier: GPL-3.0-or-later
// SCIP, the simplified cross-information potential:
//
//   G(u) = exp(-|u|^2 / 2s^2) / (s sqrt(2 pi))
//   w += mu / (M s^2) * sum_m (A_m - y) G(A_m - y) * conj(X)
#include "dsp/rules/criteria/information_potential-inl.h"
#include "dsp/rules/declare/defaults.h"
#include "dsp/rules/filter/gradient-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

struct scip_rule {
    static rule_declaration declare() {
        return {"SCIP",
                "Blind. Pulls each output towards the points near it, and ignores outputs far from "
                "all.",
                {potential_step_parameter(), potential_width_parameter()},
                guide::points};
    }

    static rule complete(const rule& given, const situation& where) {
        return complete_potential(given, where, 0);
    }

    template <class T>
    static std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
        const double width = chosen.number("kernel_width");
        const double scale = potential_scale(double(data.points->points().size()), width);
        return gradient(data, update_every, information_potential<T>(*data.points, width),
                        fixed_step(chosen.number("step_size") / scale));
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
