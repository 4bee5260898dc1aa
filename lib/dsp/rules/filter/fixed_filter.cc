// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/rules/filter/fixed_filter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/rules/filter/fixed_filter.cc"
#include "dsp/simd/targets.h"
#include <hwy/foreach_target.h>

#include "dsp/rules/filter/regressor-inl.h"
#include "dsp/rules/filter/targets-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

template <class T>
class vector_filter {
public:
    explicit vector_filter(frame<T>& data) : d_frame(data), d_targets(data) {}

    void operator()(segment run) const {
        if (d_frame.feedback_taps == 0) {
            filter_held(d_frame, run.begin, run.end);
            return;
        }
        const regressors<T> x(d_frame);
        for (int k = run.begin; k < run.end; ++k) {
            const auto y = x.dot(d_frame.weights.all(), k);
            d_frame.output.at(0).set(k, first_lane(y));
            d_frame.feed_back(k, first_lane(d_targets.of_one(y, k, run.supervised)),
                              run.supervised);
        }
    }

private:
    frame<T>& d_frame;
    targets<T> d_targets;
};

fixed_filter real_filter(frame<float>& data) { return vector_filter<float>(data); }
fixed_filter complex_filter(frame<cfloat>& data) { return vector_filter<cfloat>(data); }

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::correntropy::dsp {

HWY_EXPORT(real_filter);
HWY_EXPORT(complex_filter);

fixed_filter fixed_filter_on(frame<float>& data) { return HWY_DYNAMIC_DISPATCH(real_filter)(data); }

fixed_filter fixed_filter_on(frame<cfloat>& data) {
    return HWY_DYNAMIC_DISPATCH(complex_filter)(data);
}

} // namespace gr::correntropy::dsp
#endif
