// SPDX-License-Identifier: GPL-3.0-or-later
// CMA, the constant modulus algorithm, with R2 = E|A|^4 / E|A|^2:
//
//   w -= 2 mu y (|y|^2 - R2) conj(X)
#include "dsp/rules/declare/defaults.h"
#include "dsp/rules/filter/gradient-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

template <class T>
struct constant_modulus : blind_criterion<T> {
    float modulus;

    HWY_INLINE pack<T> gain(pack<T> y) const { return y * (splat(modulus) - power(y)); }
};

struct cma_rule {
    static rule_declaration declare() {
        return {"CMA",
                "Blind. Drives the output towards a constant modulus; impulses upset it.",
                {step_size_parameter("mu.", "0.005 / (L power^2)")},
                guide::statistics};
    }

    static rule complete(const rule& given, const situation& where) {
        // The gain's slope is about 6 times the power, and its own noise calls for a small share.
        return given.with_default("step_size", step_for(0.03, where) / (6 * where.power));
    }

    template <class T>
    static std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
        return gradient(data, update_every, constant_modulus<T>{{}, data.points->modulus()},
                        fixed_step(2 * chosen.number("step_size")));
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
