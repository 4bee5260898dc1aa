// SPDX-License-Identifier: GPL-3.0-or-later
// A Kalman filter on the taps, which sets its own step from its own uncertainty. Like MCCC-VC it
// ignores impulses and the noise's mean. Its parts are in dsp/rules/cancel.
#include "dsp/rules/cancel/canceller-inl.h"
#include "dsp/rules/declare/defaults.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

struct mccc_vc_kalman_rule {
    static rule_declaration declare() {
        return {"MCCC-VC Kalman",
                "Supervised, for adaptive_filter only. Sets its own step, ignores impulses and an "
                "offset "
                "in the noise, and never makes the desired signal louder.",
                {real_parameter(
                    "tracking",
                    "How readily it follows a path that changes; 0 takes the path as fixed.", "1",
                    0, 1)},
                guide::desired_stream};
    }

    static rule complete(const rule& given, const situation& /*where*/) {
        return given.with_default("tracking", 1.0);
    }

    template <class T>
    static std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data,
                                            int /*update_every*/) {
        return std::make_unique<canceller<T>>(data, chosen.number("tracking"));
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
