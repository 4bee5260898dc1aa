// SPDX-License-Identifier: GPL-3.0-or-later
// CIP, the cross-information potential: SCIP's increment averaged over the last N symbols.
//
//   w += mu / (N M s^2) * sum_i sum_m (A_m - y_i) G(A_m - y_i) * conj(X_i)
#include "dsp/rules/criteria/information_potential-inl.h"
#include "dsp/rules/declare/defaults.h"
#include "dsp/rules/filter/step-inl.h"
#include "dsp/rules/filter/stepwise-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

/// Keeps the sum over i running, so that the cost does not depend on N.
template <class T>
class averaged_gradient : public update<T, true> {
public:
    averaged_gradient(frame<T>& data, double step, double width, int window)
        : d_frame(data), d_criterion(*data.points, width), d_window(window),
          d_step(fixed_step(step /
                            (window * potential_scale(double(data.points->points().size()), width)))
                     .size),
          d_gains(window, data.symbols), d_sum(data.taps()) {
        data.remember(window);
    }

    HWY_INLINE void apply(const symbol_step<T>& now) {
        const span<T> gains = d_gains.at(0);
        const span<T> sum = d_sum.all();
        const int oldest = now.k - d_window;
        const auto leaving =
            d_count >= d_window ? zeros<T>() - splat_at(gains, oldest) : zeros<T>();
        const auto arriving = d_criterion.gain_of_one(now.y);
        const vec step = splat(d_step);
        gains.set(now.k, first_lane(arriving));
        ++d_count;
        now.x.for_each([&](int tap, auto read) HWY_ATTR {
            const auto kept = mul_conj_add(leaving, read(oldest), load(sum + tap));
            const auto newest = read(now.k);
            store(mul_conj_add(arriving, newest, kept), sum + tap);
            // The new gain comes in last, because the next output is waiting for it.
            const auto moved = mul_add(kept, step, load(now.weights + tap));
            store(mul_conj_add(arriving, newest * step, moved), now.weights + tap);
        });
    }

    void pause() {
        d_sum.clear();
        d_count = 0;
    }

    /// Now and then the sum is made afresh, so that rounding can't build up.
    void end_frame() {
        if (d_count >= 32 * d_window) {
            const regressors<T> x(d_frame);
            d_sum.clear();
            for (int k = d_frame.symbols - d_window; k < d_frame.symbols; ++k) {
                x.add_to(d_sum.all(), splat_at(d_gains.at(0), k), k);
            }
            d_count = d_window;
        }
        d_gains.slide();
    }

    kernel_reading<T> reading() const { return d_criterion.reading(); }

private:
    const frame<T>& d_frame;
    information_potential<T> d_criterion;
    int d_window;
    float d_step;
    sliding_buffer<T> d_gains;
    buffer<T> d_sum;
    /// How many gains have entered the sum since it was last made.
    int d_count = 0;
};

struct cip_rule {
    static rule_declaration declare() {
        return {"CIP",
                "Blind. SCIP's increment averaged over a window.",
                {potential_step_parameter(), potential_width_parameter(),
                 count_parameter("window", "N, the symbols averaged.", "20", 1, 4096)},
                guide::points};
    }

    static rule complete(const rule& given, const situation& where) {
        const rule sized = given.with_default("window", 20.0);
        return complete_potential(sized, where, int(sized.number("window")) / 2);
    }

    template <class T>
    static std::unique_ptr<adapter<T>> make(const rule& chosen, frame<T>& data, int update_every) {
        return std::make_unique<stepwise<averaged_gradient<T>>>(
            data, update_every, chosen.number("step_size"), chosen.number("kernel_width"),
            int(chosen.number("window")));
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
