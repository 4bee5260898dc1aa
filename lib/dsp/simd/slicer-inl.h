// SPDX-License-Identifier: GPL-3.0-or-later
// The nearest constellation point to each lane.
#if defined(CORRENTROPY_SLICER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_SLICER_INL_H
#undef CORRENTROPY_SLICER_INL_H
#else
#define CORRENTROPY_SLICER_INL_H
#endif

#include "dsp/core/constellation.h"
#include "dsp/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

/// Make one outside a loop, so that its constants stay in registers.
template <class T>
class slicer {
public:
    explicit slicer(const constellation<T>& points)
        : d_points(points.points()), d_on_grid(points.as_grid().has_value()),
          d_re(points.as_grid().value_or(grid{}).re), d_im(points.as_grid().value_or(grid{}).im) {}

    HWY_INLINE pack<T> operator()(pack<T> value) const {
        if (HWY_UNLIKELY(!d_on_grid)) {
            return search(value);
        }
        if constexpr (is_complex<T>) {
            return {d_re.nearest(value.re), d_im.nearest(value.im)};
        } else {
            return d_re.nearest(value);
        }
    }

private:
    struct levels {
        vec first, step, per_step, shift, last_index;

        HWY_INLINE explicit levels(axis from)
            : first(splat(from.first)), step(splat(from.step)), per_step(splat(1 / from.step)),
              shift(splat(-from.first / from.step)), last_index(splat(float(from.count - 1))) {}

        HWY_INLINE vec nearest(vec value) const {
            const vec index = hn::Clamp(mul_add(value, per_step, shift), splat(0.0F), last_index);
            return mul_add(hn::Round(index), step, first);
        }
    };

    HWY_INLINE pack<T> search(pack<T> value) const {
        auto best = splat(d_points.front());
        vec least = power(value - best);
        for (std::size_t m = 1; m < d_points.size(); ++m) {
            const auto point = splat(d_points[m]);
            const vec distance = power(value - point);
            best = select(distance < least, point, best);
            least = hn::Min(distance, least);
        }
        return best;
    }

    const std::vector<T>& d_points;
    bool d_on_grid;
    levels d_re;
    levels d_im;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
