// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/rules/cancel/path_estimator.h"

#include <memory>

namespace gr::correntropy::dsp {

/// The sums over one block that least squares needs. Taps are counted from the oldest sample's.
template <class T>
struct block_products {
    explicit block_products(canceller_shape shape)
        : windows(shape.references, buffer<T>(shape.taps + shape.block + max_lanes)),
          gradients(shape.references, buffer<T>(shape.taps)),
          lags(std::size_t(shape.references) * shape.references, buffer<T>(shape.taps)) {}

    /// Each reference, from the oldest sample under the taps at the block's start.
    std::vector<buffer<T>> windows;
    /// gradients[r][i] is the sum of errors[t] conj(windows[r][t + i]).
    std::vector<buffer<T>> gradients;
    /// lags[r * references + s][i] is the sum of windows[s][t] conj(windows[r][t + i]).
    std::vector<buffer<T>> lags;
};

/// A Kalman filter in information form, with the whole covariance of the taps, in double precision.
template <class T>
class normal_equations {
public:
    explicit normal_equations(canceller_shape shape);
    normal_equations(const normal_equations&) = delete;
    normal_equations& operator=(const normal_equations&) = delete;
    ~normal_equations();

    void start();
    /// Finds the step.
    innovation solve(const block_products<T>& products, const observation<T>& seen);
    /// One reference's taps after another's.
    const wide<T>* step() const;

private:
    /// Keeps Eigen out of the code that is compiled for each instruction set.
    class state;
    std::unique_ptr<state> d_state;
};

} // namespace gr::correntropy::dsp
