// SPDX-License-Identifier: GPL-3.0-or-later
// Argument checks. Each throws std::invalid_argument naming the argument and what is allowed.
#pragma once

#include "dsp/core/sample.h"

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace gr::correntropy::dsp {

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
    std::ostringstream message;
    (message << ... << parts);
    throw std::invalid_argument(message.str());
}

template <class Number>
Number check_range(std::string_view name, Number value, Number low, Number high) {
    if (!(value >= low && value <= high)) {
        refuse(name, " must be from ", low, " to ", high, ", got ", value);
    }
    return value;
}

inline double check_positive(std::string_view name, double value) {
    if (!(value > 0 && std::isfinite(value))) {
        refuse(name, " must be a finite number above 0, got ", value);
    }
    return value;
}

template <class T>
const std::vector<T>& check_usable(std::string_view name, const std::vector<T>& values) {
    if (!std::all_of(values.begin(), values.end(), usable<T>)) {
        refuse(name, " must hold finite values no larger than ", largest_sample);
    }
    return values;
}

template <class T>
void check_taps(std::string_view name, const std::vector<T>& taps, std::size_t count) {
    if (taps.size() != count) {
        refuse(name, " must hold ", count, " values, got ", taps.size());
    }
    check_usable(name, taps);
}

} // namespace gr::correntropy::dsp
