// SPDX-License-Identifier: GPL-3.0-or-later
// MCCC-VC with constant work for its centre c and width s, and no parameter that has a scale:
//
//   z = e - c    u = |z|^2 / 2s^2    q = exp(-u / 9)    gain = q z
//
// After the n-th group of 16 errors, with sums over the group:
//
//   K = 0.85 K + sum q    c += sum q z / max(K, 1)    ln s^2 -= max(0.01, 0.4 / n) sum balance
//
// The first group sets c and s from its medians instead. So does the next group whenever K < 10
// shows that the errors have left the kernel, as they do when the system changes.
#if defined(CORRENTROPY_SCALE_FREE_CORRENTROPY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_SCALE_FREE_CORRENTROPY_INL_H
#undef CORRENTROPY_SCALE_FREE_CORRENTROPY_INL_H
#else
#define CORRENTROPY_SCALE_FREE_CORRENTROPY_INL_H
#endif

#include "dsp/criteria/width_balance-inl.h"
#include "dsp/filter/criterion-inl.h"
#include "dsp/median.h"

#include <array>

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

template <class T>
class scale_free_correntropy : public supervised_criterion<T> {
public:
    /// A constellation gives a width to begin with. Without one the first group has no gain.
    explicit scale_free_correntropy(const constellation<T>* points)
        : d_first_precision(points != nullptr ? 1 / (2 * points->power()) : 0), d_group(group) {
        forget();
    }

    HWY_INLINE pack<T> residual(pack<T> error) const { return error - splat(d_centre); }
    HWY_INLINE vec weight(pack<T> error) const { return kernel(error) * splat(d_enabled); }
    HWY_INLINE pack<T> gain(pack<T> error) const {
        return residual(error) * splat(d_enabled) * kernel(error);
    }

    int room() const { return group - d_collected; }

    HWY_INLINE void observe(planar<T> errors, int count) {
        if (count < group) {
            for (int i = 0; i < count; ++i) {
                d_group.set(d_collected++, errors[i]);
            }
            if (d_collected < group) {
                return;
            }
            errors = d_group.view();
            d_collected = 0;
        }
        if (HWY_UNLIKELY(d_groups == 0)) {
            start_from(errors);
        } else {
            follow(errors);
        }
    }

    void forget() {
        d_centre = T{};
        d_precision = d_first_precision;
        d_enabled = d_first_precision > 0 ? 1 : 0;
        d_collected = 0;
        d_groups = 0;
    }

    kernel_reading<T> reading() const {
        return {d_centre, d_precision > 0 ? std::sqrt(0.5 / d_precision) : 0};
    }

private:
    static constexpr int group = 16;
    static_assert(group % lanes == 0);
    /// From here on the width moves at its steady rate.
    static constexpr int settled_groups = 40;
    static constexpr int groups_before_restart = 7;
    static constexpr float least_support = 10;
    static constexpr float highest_precision = 1e30F;
    static constexpr float lowest_precision = 1e-32F;

    HWY_INLINE vec kernel(pack<T> error) const {
        return exp2(power(residual(error)) * splat(d_precision * (-log2_e / 9)));
    }

    HWY_NOINLINE void start_from(planar<T> errors) {
        std::array<float, group> powers{};
        std::array<float, group> imaginary{};
        const planar<T> scratch{powers.data(), imaginary.data()};
        scratch.copy_from(errors, group);
        d_centre = median_in_place(scratch, group);
        for (int i = 0; i < group; ++i) {
            powers[i] = power(errors[i] - d_centre);
        }
        const float variance = median_in_place(powers.data(), group) / gaussian_median_power<T>;
        set_precision(dimensions<T> / (2 * variance));
        d_support = group / 2.0F;
        d_enabled = 1;
        d_groups = 1;
    }

    HWY_INLINE void follow(planar<T> errors) {
        vec weights = splat(0.0F);
        auto pulls = zeros<T>();
        vec balance = splat(0.0F);
        for (int i = 0; i < group; i += lanes) {
            const auto error = load(errors + i);
            const vec q = kernel(error);
            weights = weights + q;
            pulls = mul_add(residual(error), q, pulls);
            balance = add_width_balance<T>(power(residual(error)) * splat(-log2_e * d_precision),
                                           balance);
        }
        d_groups = std::min(d_groups + 1, settled_groups);
        const float rate = 0.01F * log2_e * settled_groups / float(d_groups);
        const vec excess = splat_sum(balance) - splat(group * width_balance_offset<T>);
        set_precision(d_precision * first_lane(exp2(excess * splat(rate))));
        d_support = 0.85F * d_support + sum(weights);
        d_centre += sum(pulls) / std::max(d_support, 1.0F);
        if (HWY_UNLIKELY(d_support < least_support && d_groups >= groups_before_restart)) {
            d_enabled = 0;
            d_groups = 0;
        }
    }

    HWY_INLINE void set_precision(float precision) {
        d_precision = std::min(std::max(lowest_precision, precision), highest_precision);
    }

    float d_first_precision;
    planar_buffer<T> d_group;
    int d_collected = 0;
    int d_groups = 0;
    T d_centre{};
    /// 1 / 2s^2
    float d_precision = 0;
    /// K
    float d_support = 0;
    /// 0 while waiting for a group's medians, else 1.
    float d_enabled = 0;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
