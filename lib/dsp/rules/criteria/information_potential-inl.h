// SPDX-License-Identifier: GPL-3.0-or-later
// The criterion of SCIP and CIP, the pull of a Gaussian kernel on each point:
//
//   gain = sum_m (A_m - y) exp(-|A_m - y|^2 / 2s^2)
//
// On a grid the sum separates by axis. Elsewhere only the points nearby are summed. Either way
// the cost does not grow with the constellation.
#if defined(CORRENTROPY_INFORMATION_POTENTIAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_INFORMATION_POTENTIAL_INL_H
#undef CORRENTROPY_INFORMATION_POTENTIAL_INL_H
#else
#define CORRENTROPY_INFORMATION_POTENTIAL_INL_H
#endif

#include "dsp/rules/criteria/level_kernels-inl.h"
#include "dsp/rules/criteria/nearby_points.h"
#include "dsp/rules/filter/criterion-inl.h"

#include <array>

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

template <class T>
class information_potential : public blind_criterion<T> {
public:
    information_potential(const constellation<T>& points, double width)
        : d_points(points.points()), d_width(width), d_factor(gaussian_factor(width)),
          d_re(points.as_grid().value_or(grid{}).re, float(width)),
          d_im(points.as_grid().value_or(grid{}).im, float(width)) {
        if (!points.as_grid() || !d_re.tabulated() || !d_im.tabulated()) {
            d_nearby.emplace(points.points(), kernel_reach * float(width));
        }
    }

    HWY_INLINE pack<T> gain(pack<T> y) const {
        if (HWY_UNLIKELY(d_nearby.has_value())) {
            return d_points.size() <= few_points ? from_all_points(y) : lane_by_lane(y);
        }
        if constexpr (is_complex<T>) {
            return combine(d_re.at_many(y.re), d_im.at_many(y.im));
        } else {
            return d_re.at_many(y).pull;
        }
    }

    HWY_INLINE pack<T> gain_of_one(pack<T> y) const {
        if (HWY_UNLIKELY(d_nearby.has_value())) {
            return from_nearby_points(y);
        }
        if constexpr (is_complex<T>) {
            return combine(d_re.at_one(y.re), d_im.at_one(y.im));
        } else {
            return d_re.at_one(y).pull;
        }
    }

    kernel_reading<T> reading() const { return {std::nullopt, d_width}; }

private:
    static constexpr std::size_t few_points = std::size_t(2) * max_lanes;

    static HWY_INLINE complex_vec combine(level_sums re, level_sums im) {
        return {re.pull * im.weight, im.pull * re.weight};
    }

    HWY_INLINE pack<T> add_pull(pack<T> distance, pack<T> total) const {
        return mul_add(distance, exp2(power(distance) * splat(d_factor)), total);
    }

    HWY_INLINE pack<T> from_nearby_points(pack<T> y) const {
        const auto near = d_nearby->around(first_lane(y));
        auto total = zeros<T>();
        for (int m = 0; m < near.count; m += lanes) {
            total = add_pull(load(near.points + m) - y, total);
        }
        return splat_sum(total);
    }

    HWY_INLINE pack<T> from_all_points(pack<T> y) const {
        auto total = zeros<T>();
        for (const T point : d_points) {
            total = add_pull(splat(point) - y, total);
        }
        return total;
    }

    HWY_INLINE pack<T> lane_by_lane(pack<T> y) const {
        std::array<T, lanes> values;
        store(y, values.data());
        for (T& value : values) {
            value = first_lane(from_nearby_points(splat(value)));
        }
        return load(values.data());
    }

    const std::vector<T>& d_points;
    double d_width;
    float d_factor;
    level_kernels d_re;
    level_kernels d_im;
    /// Set where the axes can't be used.
    std::optional<nearby_points<T>> d_nearby;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
