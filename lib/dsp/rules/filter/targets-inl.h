// SPDX-License-Identifier: GPL-3.0-or-later
// What the output should have been: the desired signal where there is one, else a decision.
#if defined(CORRENTROPY_TARGETS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_TARGETS_INL_H
#undef CORRENTROPY_TARGETS_INL_H
#else
#define CORRENTROPY_TARGETS_INL_H
#endif

#include "dsp/rules/filter/frame.h"
#include "dsp/simd/broadcast-inl.h"
#include "dsp/simd/slicer-inl.h"

#include <optional>

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

template <class T>
class targets {
public:
    explicit targets(const frame<T>& data) : d_frame(data) {
        if (data.points == nullptr) {
            return;
        }
        const std::vector<T>& points = data.points->points();
        d_slicer.emplace(*data.points);
        d_on_grid = data.points->as_grid().has_value();
        d_points = buffer<T>(round_up(int(points.size()), lanes));
        for (int m = 0; m < d_points.size(); ++m) {
            d_points.set(m, points[m % points.size()]);
        }
    }

    /// For successive symbols from k on.
    HWY_INLINE pack<T> of_many(pack<T> y, int k, bool supervised) const {
        return supervised ? load(d_frame.desired.at(k)) : (*d_slicer)(y);
    }

    /// For symbol k, in every lane.
    HWY_INLINE pack<T> of_one(pack<T> y, int k, bool supervised) const {
        if (supervised) {
            return splat_at(d_frame.desired.at(0), k);
        }
        return d_on_grid ? (*d_slicer)(y) : search(y);
    }

private:
    /// The points lie across the lanes, so that large constellations cost little more.
    pack<T> search(pack<T> y) const {
        const view<T> points = d_points.all();
        auto best = load(points);
        vec least = power(y - best);
        for (int m = lanes; m < d_points.size(); m += lanes) {
            const auto point = load(points + m);
            const vec distance = power(y - point);
            best = select(distance < least, point, best);
            least = hn::Min(distance, least);
        }
        const auto lane =
            hn::FindFirstTrue(float_tag(), least == hn::MinOfLanes(float_tag(), least));
        return splat_sum(keep(hn::Iota(float_tag(), 0) == splat(float(lane)), best));
    }

    const frame<T>& d_frame;
    std::optional<slicer<T>> d_slicer;
    bool d_on_grid = false;
    buffer<T> d_points;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
