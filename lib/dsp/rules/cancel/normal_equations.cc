// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/rules/cancel/normal_equations.h"

#include <Eigen/Cholesky>

namespace gr::correntropy::dsp {
namespace {

/// The products are rounded to floats, so their matrix is known only to about this share of its
/// diagonal, times the root of its size. Adding as much keeps it positive on a tone.
constexpr double rounding_share = 1e-6;
/// An old factor serves until its step overshoots by this much. Once the taps have settled, that
/// leaves no work that grows with the cube of their number.
constexpr double largest_overshoot = 1.25;
/// Drift leaves at least this much of a typical block's information, so that a pause in the
/// reference can't empty the memory.
constexpr double shortest_memory = 0.25;

} // namespace

/// Only the lower triangles of the matrices are kept.
template <class T>
class normal_equations<T>::state {
public:
    using vector = Eigen::Matrix<wide<T>, Eigen::Dynamic, 1>;
    using matrix = Eigen::Matrix<wide<T>, Eigen::Dynamic, Eigen::Dynamic>;

    explicit state(canceller_shape shape)
        : d_shape(shape), d_size(shape.references * shape.taps), d_information(d_size, d_size),
          d_block(matrix::Zero(d_size, d_size)), d_factor(d_size), d_gradient(d_size),
          d_step(d_size), d_trend(d_size), d_entering(d_size), d_leaving(d_size),
          d_product(d_size) {}

    void start() {
        d_information = matrix::Identity(d_size, d_size) * double(d_size);
        d_trend.setZero();
        d_factored = false;
    }

    innovation solve(const block_products<T>& products, const observation<T>& seen) {
        gather(products);
        const double trend_power = quadratic(d_block, d_trend) * seen.error_power * d_shape.block;
        const double correlation =
            trend_power > 0 ? std::real(d_trend.dot(d_gradient)) / std::sqrt(trend_power) : 0;

        if (seen.growth > 1) {
            forget(seen);
        }
        const double weight = 1 / seen.error_power;
        for (int j = 0; j < d_size; ++j) {
            d_information.col(j).tail(d_size - j) += weight * d_block.col(j).tail(d_size - j);
        }
        d_gradient *= weight;
        if (!d_factored || !find_step()) {
            d_factored = d_factor.compute(d_information).info() == Eigen::Success;
            if (!d_factored) {
                start();
                d_step.setZero();
                return {0, seen.error_power};
            }
            find_step();
        }
        const double length = d_step.norm();
        if (length > 0) {
            d_trend = (1 - double(trend_rate)) * d_trend + d_step * (1 / length);
        }
        return {correlation, std::real(d_step.dot(d_gradient)) * seen.error_power / d_shape.block};
    }

    const wide<T>* step() const { return d_step.data(); }

private:
    void gather(const block_products<T>& products) {
        const int taps = d_shape.taps;
        for (int r = 0; r < d_shape.references; ++r) {
            for (int i = 0; i < taps; ++i) {
                d_gradient[r * taps + i] = products.gradients[r][i];
                d_leaving[r * taps + i] = conjugate(products.windows[r][i]);
                d_entering[r * taps + i] = conjugate(products.windows[r][d_shape.block + i]);
            }
        }
        for (int r = 0; r < d_shape.references; ++r) {
            for (int s = 0; s <= r; ++s) {
                fill_pair(products, r, s);
            }
        }
        d_block.diagonal().array() +=
            rounding_share * std::real(d_block.trace()) / std::sqrt(double(d_size));
    }

    /// The sums of conj(X) X^T for two references. Each step down a diagonal moves the sum on by
    /// one sample, so the first row and column give the rest.
    void fill_pair(const block_products<T>& products, int r, int s) {
        const int taps = d_shape.taps;
        auto pair = d_block.block(r * taps, s * taps, taps, taps);
        for (int i = 0; i < taps; ++i) {
            pair(0, i) = conjugate(products.lags[s * d_shape.references + r][i]);
            pair(i, 0) = products.lags[r * d_shape.references + s][i];
        }
        for (int j = 0; j + 1 < taps; ++j) {
            const int first = r == s ? j : 0;
            const int count = taps - 1 - first;
            pair.col(j + 1).tail(count) =
                pair.col(j).segment(first, count) +
                d_entering.segment(r * taps + first, count) * conjugate(d_entering[s * taps + j]) -
                d_leaving.segment(r * taps + first, count) * conjugate(d_leaving[s * taps + j]);
        }
    }

    /// Trades information for the prior.
    void forget(const observation<T>& seen) {
        const double least = shortest_memory * d_size * d_shape.block / seen.error_gain;
        const double kept = std::max(1 / seen.growth, least / std::real(d_information.trace()));
        if (kept < 1) {
            d_information *= kept;
            d_information.diagonal().array() += (1 - kept) * d_size / seen.path_gain;
            d_factored = false;
        }
    }

    /// Goes as far as is best in the direction that the factor gives. False if that is outdated.
    bool find_step() {
        d_step = d_factor.solve(d_gradient);
        const double slope = std::real(d_step.dot(d_gradient));
        const double curvature = quadratic(d_information, d_step);
        d_step *= curvature > 0 ? slope / curvature : 0;
        return curvature <= largest_overshoot * slope;
    }

    double quadratic(const matrix& lower, const vector& along) {
        d_product.noalias() = lower.template selfadjointView<Eigen::Lower>() * along;
        return std::real(along.dot(d_product));
    }

    canceller_shape d_shape;
    int d_size;
    /// The inverse of the taps' covariance.
    matrix d_information;
    matrix d_block;
    Eigen::LLT<matrix> d_factor;
    bool d_factored = false;
    vector d_gradient;
    vector d_step;
    vector d_trend;
    /// The conjugates of the samples at the two ends of each window.
    vector d_entering;
    vector d_leaving;
    vector d_product;
};

template <class T>
normal_equations<T>::normal_equations(canceller_shape shape)
    : d_state(std::make_unique<state>(shape)) {}

template <class T>
normal_equations<T>::~normal_equations() = default;

template <class T>
void normal_equations<T>::start() {
    d_state->start();
}

template <class T>
innovation normal_equations<T>::solve(const block_products<T>& products,
                                      const observation<T>& seen) {
    return d_state->solve(products, seen);
}

template <class T>
const wide<T>* normal_equations<T>::step() const {
    return d_state->step();
}

template class normal_equations<float>;
template class normal_equations<cfloat>;

} // namespace gr::correntropy::dsp
