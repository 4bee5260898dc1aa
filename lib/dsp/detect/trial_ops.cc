// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detect/trial_ops.h"

#include "dsp/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/detect/trial_ops.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/slicer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

/// log2 of a value of 1 or more, exact at powers of two and linear between them.
HWY_INLINE vec rough_log2(vec value) {
    const auto bits = hn::BitCast(hn::RebindToSigned<float_tag>(), value);
    return mul_add(hn::ConvertTo(float_tag(), bits), splat(0x1p-23F), splat(-127.0F));
}

template <class T>
class loops final : public trial_ops<T> {
    void misfit(const constellation<T>& points, view<T> y, int count, float sharpness,
                span<float> costs) const override {
        const slicer<T> nearest(points);
        for (int k = 0; k < count; k += lanes) {
            const auto value = load(y + k);
            store(rough_log2(mul_add(power(value - nearest(value)), splat(sharpness), splat(1.0F))),
                  costs + k);
        }
    }

    trial_result best_symbols(const constellation<T>& points, const symbol_trial<T>& trial,
                              const view<T>* choices, int count, float sharpness,
                              float size_weight) const override {
        switch (trial.unknowns) {
        case 1:
            return try_all<1>(points, trial, choices, count, sharpness, size_weight);
        case 2:
            return try_all<2>(points, trial, choices, count, sharpness, size_weight);
        case 3:
            return try_all<3>(points, trial, choices, count, sharpness, size_weight);
        default:
            return try_all<4>(points, trial, choices, count, sharpness, size_weight);
        }
    }

    template <int Unknowns>
    static trial_result try_all(const constellation<T>& points, const symbol_trial<T>& trial,
                                const view<T>* choices, int count, float sharpness,
                                float size_weight) {
        const slicer<T> nearest(points);
        const vec never = splat(1e30F);
        vec best = never;
        vec second = never;
        const hn::RebindToSigned<float_tag> ints;
        constexpr int index_bits = most_choices - 1;
        for (int n = 0; n < count; n += lanes) {
            pack<T> symbols[Unknowns];
            for (int i = 0; i < Unknowns; ++i) {
                symbols[i] = load(choices[i] + n) - splat(trial.origin[i]);
            }
            vec cost = splat(1.0F); // keeps it clear of the denormals
            for (int r = 0; r < trial.rows; ++r) {
                auto value = splat(trial.base[r]);
                for (int i = 0; i < Unknowns; ++i) {
                    value = mul_add(symbols[i], splat(trial.slope[i][r]), value);
                }
                const bool output = r < trial.outputs;
                const vec size = power(output ? value - nearest(value) : value);
                cost = mul_add(rough_log2(mul_add(size, splat(sharpness), splat(1.0F))),
                               splat(output ? 1.0F : size_weight), cost);
            }
            // The choice's index rides in the cost's lowest bits, so one minimum finds both.
            const auto bits = hn::Or(
                hn::AndNot(hn::Set(ints, index_bits), hn::BitCast(ints, hn::Min(cost, never))),
                hn::Iota(ints, n));
            cost = select(first_lanes(count - n), hn::BitCast(float_tag(), bits), never);
            second = hn::Min(second, hn::Max(cost, best));
            best = hn::Min(cost, best);
        }
        const vec lowest = hn::MinOfLanes(float_tag(), best);
        const float cost = hn::GetLane(lowest);
        return {std::min(hn::GetLane(hn::BitCast(ints, lowest)) & index_bits, count - 1), cost - 1,
                least(select(best == lowest, second, best)) - cost};
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#define CORRENTROPY_OPS trial_ops
#include "dsp/simd/dispatch-inl.h"
