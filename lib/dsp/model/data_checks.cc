// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/model/data_checks.h"

#include "dsp/core/level.h"

namespace gr::correntropy::dsp {

template <class T>
bool idling(const link_setup<T>& setup, view<T> y,
            span<T> scratch) {
    const array_ops<T>& ops = setup.ops;
    const int count = y.size() - 2;
    const view<T> middle = y + 1;
    const moment_sums<T> sums = ops.moments(middle, count, 0, no_limit);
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
    if (!setup.symbols.fills_plane()) {
        return false;
    }
    // Squaring wipes the data off outputs that lie on a line, however it is turning.
    ops.multiply(y, y, scratch, y.size());
    return power(ops.dot(scratch + 1, scratch, count)) >
           power(0.6F * ops.energy(scratch, count));
}

template <class T>
bool matches_delayed(const array_ops<T>& ops, view<T> a, view<T> b, int count, int lags,
                     float share) {
    const float energy = ops.energy(a, count) / float(count);
    for (int lag = 1; lag <= std::min(lags, count / 3); ++lag) {
        if (power(ops.dot(a, b + lag, count - lag)) > power(share * energy * float(count - lag))) {
            return true;
        }
    }
    return false;
}

template <class T>
bool repeats(const link_setup<T>& setup, view<T> decisions,
             int period, span<T> scratch) {
    const array_ops<T>& ops = setup.ops;
    const int count = decisions.size();
    // Data may well be correlated over its first few symbols.
    constexpr int allowed = 3;
    if (matches_delayed(ops, decisions, decisions + allowed, count - allowed, period,
                        count < 512 ? 0.5F : 0.7F)) {
        return true;
    }
    if (!setup.symbols.fills_plane()) {
        return false;
    }
    // A real signal fills the plane too, if a delayed copy is put on the other axis.
    for (int k = 0; k < count; ++k) {
        scratch.set(k, conjugate(decisions[k]));
    }
    return matches_delayed(ops, decisions, scratch, count, period, 0.38F);
}

template <class T>
bool uses_few_points(const alphabet<T>& symbols, view<T> decisions) {
    const int count = decisions.size();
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

#define CORRENTROPY_INSTANTIATE(T) \
    template bool idling(const link_setup<T>&, view<T>, span<T>); \
    template bool matches_delayed(const array_ops<T>&, view<T>, view<T>, int, int, float); \
    template bool repeats(const link_setup<T>&, view<T>, int, span<T>); \
    template bool uses_few_points(const alphabet<T>&, view<T>);
CORRENTROPY_INSTANTIATE(float)
CORRENTROPY_INSTANTIATE(cfloat)

} // namespace gr::correntropy::dsp
