// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/excerpt.h"

#include <optional>

namespace gr::correntropy::dsp {

/// The carrier that is left on unequalized symbols, from the line in their `symmetry`th power.
/// Of its aliases, this is the one nearest to 0. None if echoes or noise hide the line.
std::optional<oscillator> fit_carrier(excerpt symbols, int symmetry, bool constant_modulus);

} // namespace gr::correntropy::dsp
