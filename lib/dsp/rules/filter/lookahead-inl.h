// SPDX-License-Identifier: GPL-3.0-or-later
// The exact gradient update, with the dot product taken off the chain from symbol to symbol.
//
// With w(k+1) = w(k) + g(k) conj(X(k)), the stored taps may lag behind:
//
//   y(k) = w(k-2) . X(k) + g(k-2) X(k) . conj(X(k-2)) + g(k-1) X(k) . conj(X(k-1))
//
// The last two products depend on the input alone, so only the criterion and one multiply-add
// lie between one output and the next. Nothing changes but rounding.
#if defined(CORRENTROPY_LOOKAHEAD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_LOOKAHEAD_INL_H
#undef CORRENTROPY_LOOKAHEAD_INL_H
#else
#define CORRENTROPY_LOOKAHEAD_INL_H
#endif

#include "dsp/rules/filter/criterion-inl.h"
#include "dsp/rules/filter/regressor-inl.h"
#include "dsp/rules/filter/step-inl.h"
#include "dsp/rules/filter/targets-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

template <class Criterion, class T = typename Criterion::sample>
class lookahead final : public adapter<T> {
public:
    lookahead(frame<T>& data, Criterion chosen, step_rule step)
        : d_frame(data), d_criterion(std::move(chosen)), d_targets(data), d_steps(data, step),
          d_sums(data), d_overlap1(data.symbols * data.sps), d_overlap2(data.symbols * data.sps),
          d_errors(data.symbols) {
        data.remember(3);
    }

    void adapt(segment run) override {
        const view<float> steps = d_steps.over(run);
        const span<T> overlap1 = d_overlap1.all();
        const span<T> overlap2 = d_overlap2.all();
        d_sums.overlaps(run, 1, overlap1);
        d_sums.overlaps(run, 2, overlap2);

        const regressors<T, false> x(d_frame);
        const span<T> weights = d_frame.weights.all();
        const span<T> output = d_frame.output.at(0);
        const span<T> errors = d_errors.all();
        const int sps = d_frame.sps;
        // The latest gain is kept apart from its step, which then multiplies off the chain.
        auto gain1 = splat(d_pending.gain1);
        vec step1 = splat(d_pending.step1);
        auto gain2 = splat(d_pending.gain2);
        auto gain3 = splat(d_pending.gain3);

        for (int k = run.begin, sample = 0; k < run.end;) {
            const int count = std::min(run.end - k, d_criterion.room());
            for (int i = 0; i < count; ++i, ++k, sample += sps) {
                auto total = zeros<T>();
                x.for_each([&](int tap, auto read) HWY_ATTR {
                    const auto moved = mul_conj_add(gain3, read(k - 3), load(weights + tap));
                    store(moved, weights + tap);
                    total = mul_add(moved, read(k), total);
                });
                const auto early = mul_add(gain2, splat_at(overlap2, sample), splat_sum(total));
                const auto reach = splat_at(overlap1, sample) * step1;
                const auto y = mul_add(gain1, reach, early);
                output.set(k, first_lane(y));

                gain3 = gain2;
                gain2 = gain1 * step1;
                step1 = splat_at(steps, k);
                if constexpr (Criterion::blind) {
                    gain1 = single_gain(d_criterion, y);
                } else {
                    const auto target = d_targets.of_one(y, k, run.supervised);
                    // A known target lets the error be ready as soon as y is.
                    const auto error = run.supervised
                                           ? mul_add(gain1, zeros<T>() - reach, target - early)
                                           : target - y;
                    errors.set(i, first_lane(error));
                    gain1 = single_gain(d_criterion, error);
                }
            }
            d_criterion.observe(errors, count);
        }
        d_pending = {first_lane(gain1), first_lane(step1), first_lane(gain2), first_lane(gain3)};
    }

    void pause(int next) override {
        catch_up(d_frame.weights.all(), next);
        d_pending = {};
    }

    void catch_up(span<T> weights, int next) const override {
        const regressors<T, false> x(d_frame);
        x.add_to(weights, splat(d_pending.gain3), next - 3);
        x.add_to(weights, splat(d_pending.gain2), next - 2);
        x.add_to(weights, splat(d_pending.gain1 * d_pending.step1), next - 1);
    }

    void forget() override { d_criterion.forget(); }
    kernel_reading<T> reading() const override { return d_criterion.reading(); }

private:
    /// The gains of 1, 2 and 3 symbols ago, which the stored taps still lack.
    struct pending {
        T gain1{};
        float step1 = 0;
        T gain2{};
        T gain3{};
    };

    frame<T>& d_frame;
    Criterion d_criterion;
    targets<T> d_targets;
    step_sequence<T> d_steps;
    window_sums<T> d_sums;
    buffer<T> d_overlap1;
    buffer<T> d_overlap2;
    buffer<T> d_errors;
    pending d_pending;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
