// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/survey/carrier_fit.h"

#include "dsp/frontend/signal_format.h"
#include "dsp/survey/spectral_line.h"

#include <algorithm>

namespace gr::correntropy::dsp {
namespace {

constexpr double false_lines = 1e-4;
// The band's centre is never further from the carrier than this.
constexpr double widest_error = 0.2;
// Larger symbols, in power, are impulses.
constexpr float ceiling = 3;

} // namespace

std::optional<oscillator> fit_carrier(excerpt symbols, int symmetry, bool constant_modulus) {
    symbols.normalise();
    for (cfloat& y : symbols.samples) {
        const float size = power(y) + 1e-20F;
        const cfloat direction = y / std::sqrt(size);
        // The outer points of QAM carry its line.
        y = constant_modulus ? std::min(size, ceiling) : power(std::min(size, ceiling));
        for (int k = 0; k < symmetry; ++k) {
            y *= direction;
        }
    }
    const line_fit line =
        strongest_line(symbols, std::min(widest_error * symmetry, 0.5 / symbols.step),
                       signal_format::fastest_sweep * symmetry);
    if (!line.significant(false_lines)) {
        return std::nullopt;
    }
    return line.wave * (1.0 / symmetry);
}

} // namespace gr::correntropy::dsp
