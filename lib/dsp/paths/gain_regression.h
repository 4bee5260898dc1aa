// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/oscillator.h"

namespace gr::correntropy::dsp {

/// A window's normal equations, segment by segment, weighted by the inverse of the noise.
struct segment_sums {
    int paths = 0;
    int segments = 0;
    int length = 0; // of a segment, in symbols
    signal gram;    // [segment][path][path]: conj(first) times second
    signal match;   // [segment][path]: conj(path) times the samples

    cfloat& gram_at(int segment, int p, int q) { return gram[(segment * paths + p) * paths + q]; }
    cfloat gram_at(int segment, int p, int q) const {
        return gram[(segment * paths + p) * paths + q];
    }
};

/// The paths' gains over a window, as far as the samples and the prior tell.
struct path_gains {
    /// Each path's gain at the start of each segment, and at the end of the last.
    std::vector<signal> knots;
    /// For each path: the numbers that were in effect fitted, and its power over the prior's.
    std::vector<float> freedom, power_ratio;
    /// The error power of the whole response at each knot.
    std::vector<float> doubt;
    /// The log-likelihood of the samples under the prior, less a constant.
    double evidence = 0;
};

/// Bayesian least squares, for paths that fade apart with these mean powers and a Gaussian Doppler
/// spectrum whose deviation is `spread` cycles a symbol. `overlap` is the Gram matrix of the paths'
/// pulses.
path_gains regress_gains(const segment_sums& sums, const std::vector<float>& powers, double spread,
                         const signal& overlap);

/// Only its evidence.
double spread_evidence(const segment_sums& sums, const std::vector<float>& powers, double spread);

} // namespace gr::correntropy::dsp
