// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/paths/band_matrix.h"
#include "dsp/paths/path_array.h"
#include "dsp/paths/symbol_set.h"

#include <memory>

namespace gr::correntropy::dsp {

/// Detects symbols through the channel that has been fitted: a banded Cholesky factor of their
/// normal equations, and then the sequence search.
class path_detector {
public:
    static std::unique_ptr<path_detector> make(const symbol_set& set, const link_samples& samples);
    virtual ~path_detector() = default;

    /// Renews the beliefs in `range`. Returns the log-likelihood ratio of its unknown symbols as
    /// points, to that as Gaussian noise.
    virtual float detect(const path_array& fit, symbol_range range, symbol_beliefs& beliefs) = 0;
    /// The log-likelihood ratio of the known symbols in `range`, to that of any others there.
    virtual float evidence_of_known(const path_array& fit, symbol_range range,
                                    const symbol_beliefs& beliefs) = 0;
};

} // namespace gr::correntropy::dsp
