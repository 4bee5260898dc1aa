// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/excerpt.h"

namespace gr::correntropy::dsp {

struct line_fit {
    oscillator wave;
    double strength = 0; // its power over that of the noise in one bin
    double trials = 1;   // independent places that were searched

    /// Whether noise alone shows such a line less often than this.
    bool significant(double false_alarms) const {
        return strength > std::log(trials / false_alarms);
    }
};

/// The maximum-likelihood line within `band` of 0, sweeping no faster than `fastest_sweep`. It is
/// taken to be steady unless a sweep fits significantly better.
line_fit strongest_line(const excerpt& x, double band, double fastest_sweep = 0);

} // namespace gr::correntropy::dsp
