// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/auto/alphabet.h"
#include "dsp/auto/level.h"

namespace gr::correntropy::dsp {

/// Whether unit-power outputs have collapsed onto the inner points, one side or a line, or two of
/// them foretell the next. Such outputs can sit on the constellation without being data.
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
    if (!is_complex<T> || symbols.impropriety > 0.25F) {
        return false;
    }
    // Squaring wipes the data off outputs that lie on a line, however it is turning.
    ops.multiply(y, y, scratch, length);
    return power(ops.dot(scratch + 1, scratch, count)) >
           power(0.6F * std::real(ops.dot(scratch, scratch, count)));
}

} // namespace gr::correntropy::dsp
