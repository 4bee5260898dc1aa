// SPDX-License-Identifier: GPL-3.0-or-later
// Which point each lane's output stands for, and how sure that is.
#if defined(CORRENTROPY_POSTERIOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_POSTERIOR_INL_H
#undef CORRENTROPY_POSTERIOR_INL_H
#else
#define CORRENTROPY_POSTERIOR_INL_H
#endif

#include "dsp/simd/log-inl.h"
#include "dsp/simd/slicer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

/// The points, each weighted by 2^(-precision |y - point|^2).
template <class T>
struct posterior {
    pack<T> mean;
    vec variance;
    vec distance; // squared, to the nearest point
    vec total;    // of the weights, over the nearest point's
};

template <class T>
HWY_INLINE posterior<T> certain_of(pack<T> symbol, pack<T> y) {
    return {symbol, splat(0.0F), power(y - symbol), splat(1.0F)};
}

/// From the nearest level and two on each side.
HWY_INLINE posterior<float> along_axis(const axis& levels, vec y, vec nearest, vec precision) {
    const vec step = splat(levels.step);
    const vec above = splat(levels.first + levels.step * float(levels.count - 1)) - nearest;
    const vec below = nearest - splat(levels.first);
    const vec one = splat(0.5F * levels.step);
    const vec twice_error = (y - nearest) * splat(2.0F);
    const vec slope = precision * step;
    const auto weight = [&](vec room, vec towards) {
        return keep(room > one, exp2(hn::Min(slope * (towards - step), splat(0.0F))));
    };
    const vec up = weight(above, twice_error);
    const vec down = weight(below, hn::Neg(twice_error));
    vec total = splat(1.0F) + up + down;
    vec first = up - down;
    vec second = up + down;
    if (levels.count > 2) {
        const vec fall = exp2(splat(-2.0F) * slope * step);
        const vec far_up = keep(above > one + step, up * up * fall);
        const vec far_down = keep(below > one + step, down * down * fall);
        total = total + far_up + far_down;
        first = mul_add(far_up - far_down, splat(2.0F), first);
        second = mul_add(far_up + far_down, splat(4.0F), second);
    }
    const vec per_total = step / total;
    const vec shift = first * per_total;
    return {nearest + shift, second * per_total * step - shift * shift, power(y - nearest), total};
}

template <class T>
HWY_INLINE posterior<T> posterior_of(const constellation<T>& points, pack<T> y, pack<T> nearest,
                                     vec precision) {
    if (const auto& levels = points.as_grid()) {
        if constexpr (is_complex<T>) {
            const auto re = along_axis(levels->re, y.re, nearest.re, precision);
            const auto im = along_axis(levels->im, y.im, nearest.im, precision);
            return {{re.mean, im.mean},
                    re.variance + im.variance,
                    re.distance + im.distance,
                    re.total * im.total};
        } else {
            return along_axis(levels->re, y, nearest, precision);
        }
    }
    const vec distance = power(y - nearest);
    vec total = splat(0.0F);
    vec second = total;
    auto first = splat(T{});
    for (const T point : points.points()) {
        const vec weight =
            exp2(hn::Min(precision * (distance - power(y - splat(point))), splat(0.0F)));
        total = total + weight;
        first = mul_add(splat(point), weight, first);
        second = mul_add(splat(power(point)), weight, second);
    }
    const vec per_total = splat(1.0F) / total;
    const auto mean = first * per_total;
    return {mean, hn::Max(second * per_total - power(mean), splat(0.0F)), distance, total};
}

/// Keeps squares and their sums finite.
HWY_INLINE vec bounded(vec y) { return hn::Clamp(y, splat(-1e4F), splat(1e4F)); }
HWY_INLINE complex_vec bounded(complex_vec y) { return {bounded(y.re), bounded(y.im)}; }

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
