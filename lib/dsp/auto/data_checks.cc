// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/auto/data_checks.h"

#include "dsp/auto/level.h"

namespace gr::correntropy::dsp {

template <class T>
bool idling(const array_ops<T>& ops, const alphabet<T>& symbols, planar<T> y, int length,
            planar<T> scratch) {
    const int count = length - 2;
    const planar<T> middle = y + 1;
    const moment_sums<T> sums = ops.moments(middle, count, 0, 1e30F);
    const float energy = sums.second + least_power;
    const T first = ops.dot(middle + 1, middle, count) / energy;
    const float left = 1 - power(first);
    if (energy < 0.35F * float(count) ||
        power(sums.first / float(count)) > (is_complex<T> ? 0.35F : 0.6F) || left < 0.15F) {
        return true;
    }
    const T second = (ops.dot(middle + 1, y, count) / energy - first * first) / left;
    if (left * (1 - power(second)) < 0.15F) {
        return true;
    }
    if (!symbols.fills_plane()) {
        return false;
    }
    // Squaring wipes the data off outputs that lie on a line, however it is turning.
    ops.multiply(y, y, scratch, length);
    return power(ops.dot(scratch + 1, scratch, count)) >
           power(0.6F * std::real(ops.dot(scratch, scratch, count)));
}

template <class T>
bool matches_delayed(const array_ops<T>& ops, planar<T> a, planar<T> b, int count, int lags,
                     float share) {
    const float energy = std::real(ops.dot(a, a, count)) / float(count);
    for (int lag = 1; lag <= std::min(lags, count / 3); ++lag) {
        if (power(ops.dot(a, b + lag, count - lag)) > power(share * energy * float(count - lag))) {
            return true;
        }
    }
    return false;
}

template <class T>
bool repeats(const array_ops<T>& ops, const alphabet<T>& symbols, planar<T> decisions, int count,
             int period, planar<T> scratch) {
    // Data may well be correlated over its first few symbols.
    constexpr int allowed = 3;
    if (matches_delayed(ops, decisions, decisions + allowed, count - allowed, period,
                        count < 512 ? 0.5F : 0.7F)) {
        return true;
    }
    if (!symbols.fills_plane()) {
        return false;
    }
    // A real signal fills the plane too, if a delayed copy is put on the other axis.
    for (int k = 0; k < count; ++k) {
        scratch.set(k, conjugate(decisions[k]));
    }
    return matches_delayed(ops, decisions, scratch, count, period, 0.38F);
}

template <class T>
bool uses_few_points(const alphabet<T>& symbols, planar<T> decisions, int count) {
    std::vector<std::pair<float, float>> sorted(count);
    for (int k = 0; k < count; ++k) {
        sorted[k] = {std::real(decisions[k]), std::imag(decisions[k])};
    }
    std::sort(sorted.begin(), sorted.end());
    float entropy = 0;
    for (auto same = sorted.begin(); same != sorted.end();) {
        const auto next = std::upper_bound(same, sorted.end(), *same);
        const float share = float(next - same) / float(count);
        entropy -= share * std::log2(share);
        same = next;
    }
    // Half of the points, used evenly, fall one bit short.
    const float most = std::min(float(symbols.points.points().size()), float(count) / 2);
    return entropy < std::log2(most) - 0.65F;
}

template bool idling(const array_ops<float>&, const alphabet<float>&, planar<float>, int,
                     planar<float>);
template bool matches_delayed(const array_ops<float>&, planar<float>, planar<float>, int, int,
                              float);
template bool repeats(const array_ops<float>&, const alphabet<float>&, planar<float>, int, int,
                      planar<float>);
template bool uses_few_points(const alphabet<float>&, planar<float>, int);
template bool idling(const array_ops<cfloat>&, const alphabet<cfloat>&, planar<cfloat>, int,
                     planar<cfloat>);
template bool matches_delayed(const array_ops<cfloat>&, planar<cfloat>, planar<cfloat>, int, int,
                              float);
template bool repeats(const array_ops<cfloat>&, const alphabet<cfloat>&, planar<cfloat>, int, int,
                      planar<cfloat>);
template bool uses_few_points(const alphabet<cfloat>&, planar<cfloat>, int);

} // namespace gr::correntropy::dsp
