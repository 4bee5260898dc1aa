// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/sample.h"

namespace gr::correntropy::dsp {

/// Solves A X = B for a Hermitian A, given by its lower triangle. Both are stored by columns, and
/// X replaces B. False if A is not positive definite.
template <class Wide>
bool solve_positive(Wide* a, int size, Wide* b, int columns);

} // namespace gr::correntropy::dsp
