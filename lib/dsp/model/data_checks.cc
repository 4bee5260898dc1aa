// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/model/data_checks.h"

#include "dsp/core/linear_prediction.h"

namespace gr::correntropy::dsp {
namespace {

// Data leaves more of its power than this unpredicted, even with nine zeros in ten bits.
constexpr float least_innovation = 0.15F;
// The inner points of 16-QAM have twice this power.
constexpr float silent_power = 0.1F;

} // namespace

template <class T>
content content_of(const array_ops<T>& ops, view<T> y) {
    const int count = y.size() - 2;
    const view<T> middle = y + 1;
    const float energy = ops.energy(middle, count) + least_power;
    const T first = ops.dot(middle + 1, middle, count) / energy;
    const float left = 1 - power(first);
    if (energy < silent_power * float(count) || left < least_innovation) {
        return content::tone;
    }
    const T second = (ops.dot(middle + 1, y, count) / energy - first * first) / left;
    return left * (1 - power(second)) < least_innovation ? content::pattern : content::data;
}

template <class T>
bool repeats(const array_ops<T>& ops, view<T> x, int lags, float share) {
    const int count = x.size();
    const moment_sums<T> sums = ops.moments(x, count, 0, no_limit);
    const float steady = power(sums.first / float(count));
    const float varying = sums.second / float(count) - steady;
    for (int lag = 1; lag <= std::min(lags, count / 3); ++lag) {
        if (power(ops.dot(x, x + lag, count - lag) / float(count - lag) - steady) >
            power(share * varying)) {
            return true;
        }
    }
    return false;
}

template <class T>
float colour_evidence(const array_ops<T>& ops, view<T> y) {
    return -std::log(fit_prediction<4>(ops, y).left) * dimensions<T> / 2;
}

template float colour_evidence(const array_ops<float>&, view<float>);
template float colour_evidence(const array_ops<cfloat>&, view<cfloat>);
template content content_of(const array_ops<float>&, view<float>);
template content content_of(const array_ops<cfloat>&, view<cfloat>);
template bool repeats(const array_ops<float>&, view<float>, int, float);
template bool repeats(const array_ops<cfloat>&, view<cfloat>, int, float);

} // namespace gr::correntropy::dsp
