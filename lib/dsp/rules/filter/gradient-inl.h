// SPDX-License-Identifier: GPL-3.0-or-later
// The gradient update, w += step * gain * conj(X), by the fastest loop that fits the filter.
#if defined(CORRENTROPY_GRADIENT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_GRADIENT_INL_H
#undef CORRENTROPY_GRADIENT_INL_H
#else
#define CORRENTROPY_GRADIENT_INL_H
#endif

#include "dsp/rules/filter/blockwise-inl.h"
#include "dsp/rules/filter/lookahead-inl.h"
#include "dsp/rules/filter/stepwise-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

template <class Criterion, class T = typename Criterion::sample>
class gradient_update : public update<T, Criterion::blind> {
public:
    gradient_update(const frame<T>& data, Criterion chosen, step_rule step)
        : d_frame(data), d_criterion(std::move(chosen)), d_step(step), d_error(1) {}

    HWY_INLINE void apply(const symbol_step<T>& now) {
        const auto value = Criterion::blind ? now.y : now.target - now.y;
        const vec step =
            d_step.normalised ? d_step.over(now.x.energy(now.k), d_frame) : splat(d_step.size);
        now.x.add_to(now.weights, single_gain(d_criterion, value) * step, now.k);
        d_error.set(0, first_lane(value));
        d_criterion.observe(d_error.all(), 1);
    }

    void forget() { d_criterion.forget(); }
    kernel_reading<T> reading() const { return d_criterion.reading(); }

private:
    const frame<T>& d_frame;
    Criterion d_criterion;
    step_rule d_step;
    buffer<T> d_error;
};

template <class Criterion, class T>
std::unique_ptr<adapter<T>> gradient(frame<T>& data, int update_every, Criterion chosen,
                                     step_rule step) {
    if (data.feedback_taps > 0) {
        return std::make_unique<stepwise<gradient_update<Criterion>>>(data, update_every,
                                                                      std::move(chosen), step);
    }
    if (update_every > 1) {
        return std::make_unique<blockwise<Criterion>>(data, std::move(chosen), step, update_every);
    }
    return std::make_unique<lookahead<Criterion>>(data, std::move(chosen), step);
}

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
