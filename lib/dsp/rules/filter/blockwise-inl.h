// SPDX-License-Identifier: GPL-3.0-or-later
// The gradient update with taps held for a block of symbols, whose increments are then summed.
// No output waits for another, so successive symbols share a vector.
#if defined(CORRENTROPY_BLOCKWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_BLOCKWISE_INL_H
#undef CORRENTROPY_BLOCKWISE_INL_H
#else
#define CORRENTROPY_BLOCKWISE_INL_H
#endif

#include "dsp/rules/filter/criterion-inl.h"
#include "dsp/rules/filter/regressor-inl.h"
#include "dsp/rules/filter/step-inl.h"
#include "dsp/rules/filter/targets-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

template <class Criterion, class T = typename Criterion::sample>
class blockwise final : public adapter<T> {
public:
    blockwise(frame<T>& data, Criterion chosen, step_rule step, int update_every)
        : d_frame(data), d_criterion(std::move(chosen)), d_targets(data), d_steps(data, step),
          d_block(update_every), d_gains(update_every), d_errors(update_every) {}

    void adapt(segment run) override {
        const view<float> steps = d_steps.over(run);
        int block_end = run.begin - run.begin % d_block + d_block;
        for (int k = run.begin; k < run.end; block_end += d_block) {
            const int end = std::min(run.end, block_end);
            filter_held(d_frame, k, end);
            while (k < end) {
                const int count = std::min(end - k, d_criterion.room());
                add_gains(k, count, steps, run.supervised);
                k += count;
            }
            if (end == block_end) {
                move_taps(end);
                // Only the filter at several samples a symbol reads past the last tap.
                if (d_frame.sps > 1) {
                    clear_padding();
                }
            }
        }
    }

    void pause(int next) override {
        move_taps(next);
        clear_padding();
    }

    void forget() override { d_criterion.forget(); }
    kernel_reading<T> reading() const override { return d_criterion.reading(); }

private:
    /// Also fills the rest of the last vector, for clear_padding() to undo.
    HWY_INLINE void move_taps(int next) {
        correlate<true>(d_frame.window(next - d_waiting), d_gains.all(), d_waiting,
                        d_frame.weights.all(), d_frame.forward_taps, d_frame.sps);
        d_waiting = 0;
    }

    HWY_INLINE void clear_padding() {
        const int last = round_up(d_frame.forward_taps, lanes) - lanes;
        const span<T> weights = d_frame.weights.all() + last;
        store(keep(first_lanes(d_frame.forward_taps - last), load(weights)), weights);
    }

    HWY_INLINE void add_gains(int first, int count, view<float> steps, bool supervised) {
        const view<T> output = d_frame.output.at(first);
        const span<T> gains = d_gains.all() + d_waiting;
        const span<T> errors = d_errors.all();
        for (int i = 0; i < count; i += lanes) {
            auto value = load(output + i);
            if constexpr (!Criterion::blind) {
                value = d_targets.of_many(value, first + i, supervised) - value;
                store(value, errors + i);
            }
            store(d_criterion.gain(value) * load(steps + (first + i)), gains + i);
        }
        d_criterion.observe(errors, count);
        d_waiting += count;
    }

    frame<T>& d_frame;
    Criterion d_criterion;
    targets<T> d_targets;
    step_sequence<T> d_steps;
    int d_block;
    /// The gains of the last `d_waiting` symbols, which the taps still lack.
    buffer<T> d_gains;
    int d_waiting = 0;
    buffer<T> d_errors;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
