// SPDX-License-Identifier: GPL-3.0-or-later
// MCCC-VC with constant work for its centre c and width s, and no parameter that has a scale:
//
//   z = e - c    u = |z|^2 / 2s^2    q = exp(-u / 9)    gain = q z
//
// After the n-th group of 16 errors, with sums over the group:
//
//   K = 0.85 K + sum q    c += sum q z / max(K, 1)    ln s^2 -= max(0.01, 0.4 / n) sum balance
//
// The gain takes these up one group later, so that it never waits for them.
//
// The first four groups set c and s from their quartiles instead, as the errors then fall fast.
// That begins again when the mean of q drops to 0.55: the system has changed, or the kernel has
// closed on one cluster of the errors.
//
// In an adaptive filter, c may be following the slow error of a low-pass input. The taps would then
// chase it and diverge, so the gain is q e unless c has been steady.
#if defined(CORRENTROPY_SCALE_FREE_CORRENTROPY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_SCALE_FREE_CORRENTROPY_INL_H
#undef CORRENTROPY_SCALE_FREE_CORRENTROPY_INL_H
#else
#define CORRENTROPY_SCALE_FREE_CORRENTROPY_INL_H
#endif

#include "dsp/rules/criteria/width_balance-inl.h"
#include "dsp/rules/filter/criterion-inl.h"

#include <algorithm>
#include <array>

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

template <class T>
class scale_free_correntropy : public supervised_criterion<T> {
public:
    /// A constellation gives a width to begin with. Without one the first group has no gain.
    explicit scale_free_correntropy(const constellation<T>* points)
        : d_first_precision(points != nullptr ? 1 / (2 * points->power()) : 0),
          d_equalizing(points != nullptr), d_group(group) {
        forget();
    }

    HWY_INLINE pack<T> residual(pack<T> error) const { return error - splat(d_used_offset); }
    HWY_INLINE vec weight(pack<T> error) const { return exp2(exponent(error)) * splat(d_enabled); }
    HWY_INLINE pack<T> gain(pack<T> error) const {
        return times_exp2(residual(error) * splat(d_enabled), exponent(error));
    }

    int room() const { return group - d_collected; }

    HWY_INLINE void observe(view<T> errors, int count) {
        if (count < group) {
            for (int i = 0; i < count; ++i) {
                d_group.set(d_collected++, errors[i]);
            }
            if (d_collected < group) {
                return;
            }
            errors = d_group.all();
            d_collected = 0;
        }
        if (HWY_UNLIKELY(d_groups < starting_groups)) {
            start_from(errors);
            take_up();
        } else {
            take_up();
            follow(errors);
        }
        if (!d_equalizing) {
            d_history.add(d_centre);
        }
    }

    void forget() {
        d_centre = T{};
        d_precision = d_first_precision;
        d_enabled = d_first_precision > 0 ? 1 : 0;
        d_collected = 0;
        d_groups = 0;
        d_history = {};
        take_up();
    }

    kernel_reading<T> reading() const {
        return {d_centre, d_precision > 0 ? std::sqrt(0.5 / d_precision) : 0};
    }

private:
    static constexpr int group = 16;
    static_assert(group % lanes == 0);
    /// From here on the width moves at its steady rate.
    static constexpr int settled_groups = 40;
    static constexpr int starting_groups = 4;
    static constexpr float least_acceptance = 0.55F;
    static constexpr float highest_precision = 1e30F;
    static constexpr float lowest_precision = 1e-32F;

    /// The centre's running moments.
    struct centre_history {
        /// 1,024 samples: far longer than the centre's own memory.
        static constexpr float least_rate = 1.0F / 64;

        T mean{};
        float square = 0;
        float rate = 1;

        HWY_INLINE void add(T centre) {
            mean += rate * (centre - mean);
            square += rate * (power(centre) - square);
            rate = rate > least_rate ? rate / (1 + rate) : rate;
        }
        bool steady() const { return 2 * power(mean) >= square; }
    };

    HWY_INLINE pack<T> deviation(pack<T> error) const { return error - splat(d_used_centre); }
    HWY_INLINE vec exponent(pack<T> error) const {
        return power(deviation(error)) * splat(d_used_factor);
    }

    HWY_INLINE void take_up() {
        d_used_centre = d_centre;
        d_used_offset = d_equalizing || d_history.steady() ? d_centre : T{};
        d_used_factor = d_precision * (-log2_e / 9);
    }

    /// Unlike the median, this stays between the two clusters of a binary signal's errors.
    static float mid_quartile(const float* values) {
        std::array<float, group> sorted{};
        std::copy_n(values, group, sorted.begin());
        std::sort(sorted.begin(), sorted.end());
        return (sorted[3] + sorted[12]) / 2;
    }

    static float variance_about(T centre, view<T> errors) {
        std::array<float, group> powers{};
        for (int i = 0; i < group; ++i) {
            powers[i] = power(errors[i] - centre);
        }
        std::nth_element(powers.begin(), powers.begin() + 11, powers.end());
        // For Gaussian errors the twelfth of sixteen is about 1.2 times their variance.
        return powers[11] / 1.2F;
    }

    HWY_NOINLINE void start_from(view<T> errors) {
        const T middle = as_sample<T>(
            {mid_quartile(errors.re()), is_complex<T> ? mid_quartile(errors.im()) : 0});
        // An offset that chance could explain would only add to the noise.
        d_centre = power(middle) > variance_about(middle, errors) ? middle : T{};
        set_precision(dimensions<T> / (2 * variance_about(d_centre, errors)));
        d_support = group / 2.0F;
        d_acceptance = 1;
        d_enabled = 1;
        ++d_groups;
    }

    HWY_INLINE void follow(view<T> errors) {
        vec weights = splat(0.0F);
        auto pulls = zeros<T>();
        vec balance = splat(0.0F);
        for (int i = 0; i < group; i += lanes) {
            const auto error = load(errors + i);
            const vec q = exp2(exponent(error));
            weights = weights + q;
            pulls = mul_add(deviation(error), q, pulls);
            balance = add_width_balance<T>(power(deviation(error)) * splat(-log2_e * d_precision),
                                           balance);
        }
        d_groups = std::min(d_groups + 1, settled_groups);
        const float rate = 0.01F * log2_e * settled_groups / float(d_groups);
        const vec excess = splat_sum(balance) - splat(group * width_balance_offset<T>);
        set_precision(d_precision * first_lane(exp2(excess * splat(rate))));
        d_support = 0.85F * d_support + sum(weights);
        d_centre += sum(pulls) / std::max(d_support, 1.0F);
        d_acceptance += 0.05F * (sum(weights) / group - d_acceptance);
        if (HWY_UNLIKELY(d_acceptance < least_acceptance)) {
            d_enabled = 0;
            d_groups = 0;
        }
    }

    HWY_INLINE void set_precision(float precision) {
        d_precision = std::min(std::max(lowest_precision, precision), highest_precision);
    }

    float d_first_precision;
    bool d_equalizing;
    buffer<T> d_group;
    int d_collected = 0;
    int d_groups = 0;
    T d_centre{};
    /// 1 / 2s^2
    float d_precision = 0;
    T d_used_centre{};
    centre_history d_history;
    T d_used_offset{};
    float d_used_factor = 0;
    /// K
    float d_support = 0;
    /// The running mean of q.
    float d_acceptance = 0;
    /// 0 while waiting for a group's quartiles, else 1.
    float d_enabled = 0;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
