// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/sample.h"

namespace gr::correntropy::dsp {

/// The pulse of unit energy, `t` symbols from its peak.
inline double root_raised_cosine(double t, double rolloff) {
    // A step aside from the two places where the formula is 0 / 0.
    if (std::abs(t * (1 - power(4 * rolloff * t))) < 1e-8) {
        t += 1e-6;
    }
    const double x = 4 * rolloff * t;
    return (std::sin(M_PI * t * (1 - rolloff)) + x * std::cos(M_PI * t * (1 + rolloff))) /
           (M_PI * t * (1 - x * x));
}

/// That pulse behind its matched filter.
inline double raised_cosine(double t, double rolloff) {
    if (std::abs(t * (1 - power(2 * rolloff * t))) < 1e-8) {
        t += 1e-6;
    }
    return std::sin(M_PI * t) * std::cos(M_PI * rolloff * t) /
           (M_PI * t * (1 - power(2 * rolloff * t)));
}

} // namespace gr::correntropy::dsp
