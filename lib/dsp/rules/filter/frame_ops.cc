// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/rules/filter/frame_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/rules/filter/frame_ops.cc"
#include "dsp/simd/targets.h"
#include <hwy/foreach_target.h>

#include "dsp/rules/filter/regressor-inl.h"
#include "dsp/rules/filter/targets-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

template <class T>
class vector_frame_ops final : public frame_ops<T> {
public:
    explicit vector_frame_ops(frame<T>& data) : d_frame(data), d_targets(data) {}

    content read(const T* from, int count, planar<T> to) const override {
        int unusable = 0;
        int silent = 0;
        int i = 0;
        for (; i + lanes <= count; i += lanes) {
            const auto value = load(from + i);
            store(value, to + i);
            unusable += lanes - count_true(usable(value));
            silent += count_true(power(value) < splat(silent_power));
        }
        for (; i < count; ++i) {
            to.set(i, from[i]);
            unusable += int(!usable(from[i]));
            silent += int(power(from[i]) < silent_power);
        }
        if (silent == count) {
            return content::silent;
        }
        return unusable + silent == 0 ? content::ordinary : content::mixed;
    }

    void write(planar<T> from, int count, T* to) const override {
        int i = 0;
        for (; i + lanes <= count; i += lanes) {
            store(load(from + i), to + i);
        }
        for (; i < count; ++i) {
            to[i] = from[i];
        }
    }

    void write_difference(planar<T> a, planar<T> b, int count, T* to) const override {
        int i = 0;
        for (; i + lanes <= count; i += lanes) {
            store(load(a + i) - load(b + i), to + i);
        }
        for (; i < count; ++i) {
            to[i] = a[i] - b[i];
        }
    }

    void filter(segment run) const override {
        if (d_frame.feedback_taps == 0) {
            filter_held(d_frame, run.begin, run.end);
            return;
        }
        const regressors<T> x(d_frame);
        for (int k = run.begin; k < run.end; ++k) {
            const auto y = x.dot(d_frame.weights.view(), k);
            d_frame.output.at(0).set(k, first_lane(y));
            d_frame.feed_back(k, first_lane(d_targets.of_one(y, k, run.supervised)),
                              run.supervised);
        }
    }

    float energy(planar<T> values, int count) const override {
        vec total = splat(0.0F);
        for (int i = 0; i < count; i += lanes) {
            total = total + keep(first_lanes(count - i), power(load(values + i)));
        }
        return sum(total);
    }

    float energy_of_difference(planar<T> a, planar<T> b, int count) const override {
        vec total = splat(0.0F);
        for (int i = 0; i < count; i += lanes) {
            total = total + keep(first_lanes(count - i), power(load(a + i) - load(b + i)));
        }
        return sum(total);
    }

    int count_above(planar<T> values, int count, float limit) const override {
        int within = 0;
        int i = 0;
        for (; i + lanes <= count; i += lanes) {
            within += count_true(power(load(values + i)) <= splat(limit));
        }
        within +=
            count_true(hn::And(first_lanes(count - i), power(load(values + i)) <= splat(limit)));
        return count - within;
    }

private:
    frame<T>& d_frame;
    targets<T> d_targets;
};

std::unique_ptr<frame_ops<float>> make_real_ops(frame<float>& data) {
    return std::make_unique<vector_frame_ops<float>>(data);
}

std::unique_ptr<frame_ops<cfloat>> make_complex_ops(frame<cfloat>& data) {
    return std::make_unique<vector_frame_ops<cfloat>>(data);
}

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::correntropy::dsp {

HWY_EXPORT(make_real_ops);
HWY_EXPORT(make_complex_ops);

template <class T>
std::unique_ptr<frame_ops<T>> frame_ops<T>::make(frame<T>& data) {
    if constexpr (is_complex<T>) {
        return HWY_DYNAMIC_DISPATCH(make_complex_ops)(data);
    } else {
        return HWY_DYNAMIC_DISPATCH(make_real_ops)(data);
    }
}

template class frame_ops<float>;
template class frame_ops<cfloat>;

} // namespace gr::correntropy::dsp
#endif
