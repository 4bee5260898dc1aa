// SPDX-License-Identifier: GPL-3.0-or-later
// MSCD's update. For each lag it keeps running sums of G(dy) and of G(dy) dy conj(dX) over the
// window's pairs, so that the cost does not depend on the window.
#if defined(CORRENTROPY_LAG_CORRENTROPY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_LAG_CORRENTROPY_INL_H
#undef CORRENTROPY_LAG_CORRENTROPY_INL_H
#else
#define CORRENTROPY_LAG_CORRENTROPY_INL_H
#endif

#include "dsp/rules/filter/stepwise-inl.h"
#include "dsp/simd/exp2-inl.h"

#include <cmath>

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

/// Arrays over the lags run from the longest to 1, as the outputs before y(k) lie in memory.
template <class T>
class lag_correntropy : public update<T, true> {
public:
    lag_correntropy(frame<T>& data, double step, double width, int window, int lags)
        : d_frame(data), d_width(width), d_factor(gaussian_factor(width)), d_window(window),
          d_lags(lags), d_row(round_up(data.taps(), max_lanes)), d_source(source_correntropy()),
          d_outputs(window + max_lanes, data.symbols), d_per_pair(lags), d_steps(lags),
          d_kernel_sums(lags), d_arriving(lags), d_leaving(lags), d_pulls(lags),
          d_gradients(lags * d_row) {
        data.remember(window);
        // Kernels are summed without their factor 1 / (s sqrt(2 pi)), which comes in twice.
        const double scale = step / (2 * M_PI * std::pow(width, 4));
        for (int i = 0; i < lags; ++i) {
            const int pairs = window - (lags - i);
            d_per_pair.set(i, 1 / float(pairs));
            d_steps.set(i, float(std::min(scale / pairs, 1e30)));
        }
    }

    HWY_INLINE void apply(const symbol_step<T>& now) {
        slide(now.x, now.k, now.y, now.weights, d_count + 1 >= d_window);
        // Stored last: the loads of earlier outputs overlap this place, and would wait for it.
        d_outputs.at(0).set(now.k, first_lane(now.y));
    }

    void pause() {
        d_kernel_sums.clear();
        d_gradients.clear();
        d_count = 0;
    }

    /// Now and then the sums are made afresh, so that rounding can't build up.
    void end_frame() {
        if (d_count >= 32 * d_window) {
            const regressors<T> x(d_frame);
            pause();
            for (int k = d_frame.symbols - d_window; k < d_frame.symbols; ++k) {
                slide(x, k, splat_at(d_outputs.at(0), k), {}, false);
            }
        }
        d_outputs.slide();
    }

    kernel_reading<T> reading() const { return {std::nullopt, d_width}; }

private:
    float source_correntropy() const {
        const std::vector<T>& points = d_frame.points->points();
        double total = 0;
        for (const T a : points) {
            for (const T b : points) {
                total += std::exp2(power(a - b) * d_factor);
            }
        }
        return float(total / power(double(points.size())));
    }

    /// Adds the pairs that end at k, drops those that begin a window earlier, and may move taps.
    HWY_INLINE void slide(const regressors<T>& x, int k, pack<T> y, span<T> weights, bool move) {
        const int lags = d_lags;
        // Until the window is full nothing leaves, and any readable symbol will do.
        const int oldest = d_count >= d_window ? k - d_window : k - lags;
        const int first = std::max(lags - d_count, 0);
        weigh_pairs(k, oldest, y, first);
        ++d_count;

        const view<T> arriving = d_arriving.all();
        const view<T> leaving = d_leaving.all();
        const view<float> pulls = d_pulls.all();
        const span<T> gradients = d_gradients.all();
        const int row = d_row;
        x.for_each([&](int tap, auto read) HWY_ATTR {
            const auto x_newest = read(k);
            const auto x_oldest = read(oldest);
            auto change = zeros<T>();
            for (int i = first; i < lags; ++i) {
                const int lag = lags - i;
                const span<T> gradient = gradients + (i * row + tap);
                auto total = mul_conj_add(splat_at(leaving, i), x_oldest - read(oldest + lag),
                                          load(gradient));
                total = mul_conj_add(splat_at(arriving, i), x_newest - read(k - lag), total);
                store(total, gradient);
                change = change + total * splat_at(pulls, i);
            }
            if (move) {
                store(load(weights + tap) + change, weights + tap);
            }
        });
    }

    /// Finds G(dy) dy for the pairs that arrive and leave, and each lag's factor in the update.
    HWY_INLINE void weigh_pairs(int k, int oldest, pack<T> y, int first) {
        const view<T> outputs = d_outputs.at(0);
        const vec factor = splat(d_factor);
        const bool full = d_count >= d_window;
        for (int i = 0; i < d_lags; i += lanes) {
            const mask real_lags = first_lanes(d_lags - i);
            const mask paired = hn::AndNot(first_lanes(first - i), real_lags);
            const mask dropped = full ? real_lags : first_lanes(0);
            const auto dy_new = keep(paired, y - load(outputs + (k - d_lags + i)));
            const auto dy_old =
                keep(dropped, reversed(load(outputs + (oldest + d_lags - i - (lanes - 1)))) -
                                  splat_at(outputs, oldest));
            const vec g_new = keep(paired, exp2(power(dy_new) * factor));
            const vec g_old = keep(dropped, exp2(power(dy_old) * factor));
            store(dy_new * g_new, d_arriving.all() + i);
            store(dy_old * g_old, d_leaving.all() + i);
            const vec sums = load(d_kernel_sums.all() + i) - g_old + g_new;
            store(sums, d_kernel_sums.all() + i);
            const vec excess = mul_add(sums, load(d_per_pair.all() + i), splat(-d_source));
            store(excess * load(d_steps.all() + i), d_pulls.all() + i);
        }
    }

    const frame<T>& d_frame;
    double d_width;
    float d_factor;
    int d_window;
    int d_lags;
    int d_row;
    float d_source;
    sliding_buffer<T> d_outputs;
    buffer<float> d_per_pair;
    buffer<float> d_steps;
    buffer<float> d_kernel_sums;
    buffer<T> d_arriving;
    buffer<T> d_leaving;
    buffer<float> d_pulls;
    /// One row of taps for each lag.
    buffer<T> d_gradients;
    /// How many outputs have entered the sums since they were last made.
    int d_count = 0;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
