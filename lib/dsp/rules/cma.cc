// SPDX-License-Identifier: GPL-3.0-or-later
// CMA, the constant modulus algorithm, with R2 = E|A|^4 / E|A|^2:
//
//   w -= 2 mu y (|y|^2 - R2) conj(X)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/rules/cma.cc"
#include "dsp/simd/targets.h"
#include <hwy/foreach_target.h>

#include "dsp/filter/gradient-inl.h"
#include "dsp/rules/defaults.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

template <class T>
struct constant_modulus : blind_criterion<T> {
    float modulus;

    HWY_INLINE pack<T> gain(pack<T> y) const { return y * (splat(modulus) - power(y)); }
};

template <class T>
std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
    return gradient(data, update_every, constant_modulus<T>{{}, data.points->modulus()},
                    fixed_step(2 * chosen.number("step_size")));
}

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#include "dsp/rules/dispatch-inl.h"

#if HWY_ONCE
namespace gr::correntropy::dsp {
namespace {

rule complete(const rule& given, const situation& where) {
    // The gain's slope is about 6 times the power, and its own noise calls for a small share.
    return given.with_default("step_size", step_for(0.03, where) / (6 * where.power));
}

const rule_definition& definition() {
    static const rule_definition defined{
        {"cma",
         "Blind. Drives the output towards a constant modulus; impulses upset it.",
         {step_size_parameter("mu.")}},
        guide::statistics,
        complete,
        makers_in_use};
    return defined;
}

} // namespace
} // namespace gr::correntropy::dsp

gr::correntropy::rule gr::correntropy::cma(optional_number step_size) {
    return {dsp::definition(), {value_or_empty(step_size)}};
}
#endif
