// SPDX-License-Identifier: GPL-3.0-or-later
// The plain loop: filter one symbol, then update. It runs any update on any structure.
#if defined(CORRENTROPY_STEPWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_STEPWISE_INL_H
#undef CORRENTROPY_STEPWISE_INL_H
#else
#define CORRENTROPY_STEPWISE_INL_H
#endif

#include "dsp/rules/filter/adapter.h"
#include "dsp/rules/filter/regressor-inl.h"
#include "dsp/rules/filter/targets-inl.h"

#include <memory>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

/// What an update is told about one symbol. Packs hold the same value in every lane.
template <class T>
struct symbol_step {
    const regressors<T>& x;
    int k;
    pack<T> y;
    /// Unset for a blind update.
    pack<T> target;
    /// The taps to move. If `held`, y came from an older copy of them.
    span<T> weights;
    bool held;
};

/// An update derives from this and has `void apply(const symbol_step<T>&)`.
template <class T, bool Blind>
struct update {
    using sample = T;
    static constexpr bool blind = Blind;

    // As in adapter.
    static void pause() {}
    static void end_frame() {}
    static void forget() {}
    static kernel_reading<T> reading() { return {}; }
};

template <class Update, class T = typename Update::sample>
class stepwise final : public adapter<T> {
public:
    template <class... Arguments>
    stepwise(frame<T>& data, int update_every, Arguments&&... arguments)
        : d_frame(data), d_update(data, std::forward<Arguments>(arguments)...), d_targets(data),
          d_block(update_every), d_moving(data.taps()) {}

    void adapt(segment run) override {
        if (d_block == 1) {
            step_through(run, d_frame.weights.all());
            return;
        }
        if (!std::exchange(d_holding, true)) {
            d_moving.all().copy_from(d_frame.weights.all(), d_frame.taps());
        }
        for (int k = run.begin; k < run.end;) {
            const int end = std::min(run.end, k - k % d_block + d_block);
            step_through({k, end, run.supervised}, d_moving.all());
            if (end % d_block == 0) {
                publish();
            }
            k = end;
        }
    }

    void pause(int /*next*/) override {
        if (std::exchange(d_holding, false)) {
            publish();
        }
        d_update.pause();
    }

    void end_frame() override { d_update.end_frame(); }
    void forget() override { d_update.forget(); }
    kernel_reading<T> reading() const override { return d_update.reading(); }

private:
    void publish() { d_frame.weights.all().copy_from(d_moving.all(), d_frame.taps()); }

    HWY_NOINLINE void step_through(segment run, span<T> moving) {
        const regressors<T> x(d_frame);
        const view<T> weights = d_frame.weights.all();
        const span<T> output = d_frame.output.at(0);
        const bool feeds_back = d_frame.feedback_taps > 0;
        const bool held = d_block > 1;
        for (int k = run.begin; k < run.end; ++k) {
            const auto y = x.dot(weights, k);
            output.set(k, first_lane(y));
            auto target = y;
            if (!Update::blind || feeds_back) {
                target = d_targets.of_one(y, k, run.supervised);
            }
            if (feeds_back && !d_frame.feed_back(k, first_lane(target), run.supervised)) {
                d_update.pause();
                continue;
            }
            d_update.apply({x, k, y, target, moving, held});
        }
    }

    frame<T>& d_frame;
    Update d_update;
    targets<T> d_targets;
    int d_block;
    /// While taps are held, the copy that the update moves.
    buffer<T> d_moving;
    bool d_holding = false;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
