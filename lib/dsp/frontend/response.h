// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/excerpt.h"

namespace gr::correntropy::dsp {

/// A response of two taps a symbol as users get it: at unit energy a symbol, with the strongest tap
/// real.
inline signal normalised_response(signal taps) {
    const cfloat strongest = *std::max_element(
        taps.begin(), taps.end(), [](cfloat a, cfloat b) { return power(a) < power(b); });
    const double energy = excerpt{taps}.mean_power() * double(taps.size()) / 2;
    const cfloat scale = std::conj(strongest) / float(std::sqrt(power(strongest) * energy) + 1e-30);
    for (cfloat& tap : taps) {
        tap *= scale;
    }
    return taps;
}

} // namespace gr::correntropy::dsp
