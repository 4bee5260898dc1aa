// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/auto/whitener.h"

#include <Eigen/Cholesky>

namespace gr::correntropy::dsp {
namespace {

template <class T>
using matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

// Keeps the directions that the input barely excites where they started.
constexpr float ridge = 2e-3F;

} // namespace

template <class T>
whitener<T>::whitener(const array_ops<T>& ops, const tap_layout& layout)
    : d_ops(ops), d_layout(layout) {}

template <class T>
void whitener<T>::prepare(const std::vector<planar_buffer<T>>& rows, int length, int taps,
                          int middle) {
    const int sps = d_layout.sps;
    const int first =
        std::clamp(middle + (sps - taps) / 2, d_layout.earliest, d_layout.latest - taps + 1);
    d_slots.resize(taps);
    d_direction.resize(taps);
    d_factor.assign(std::size_t(taps) * taps, 0);
    Eigen::Map<matrix<T>> covariance(d_factor.data(), taps, taps);

    // Lagged products of the whole window: a little more than the true covariance, so a full step
    // never overshoots, and constant along every sps-th diagonal.
    for (int i = 0; i < taps; ++i) {
        d_slots[i] = d_layout.slot(first + i);
        for (int j = 0; j <= i; ++j) {
            if (j >= sps) {
                covariance(i, j) = covariance(i - sps, j - sps);
                continue;
            }
            const int lag = d_layout.column(first + i) - d_layout.column(first + j);
            covariance(i, j) =
                d_ops.dot(rows[d_layout.phase(first + j)].view(),
                          rows[d_layout.phase(first + i)].view() + lag, length - lag);
        }
    }
    covariance.diagonal().array() += ridge * float(length);
    const Eigen::LLT<Eigen::Ref<matrix<T>>> in_place(covariance);
}

template <class T>
void whitener<T>::descend(planar<T> gradient, float step, planar<T> taps) const {
    const Eigen::Map<const matrix<T>> factor(d_factor.data(), size(), size());
    Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, 1>> direction(d_direction.data(), size());
    for (int i = 0; i < size(); ++i) {
        direction[i] = gradient[d_slots[i]] * step;
    }
    factor.template triangularView<Eigen::Lower>().solveInPlace(direction);
    factor.template triangularView<Eigen::Lower>().adjoint().solveInPlace(direction);
    for (int i = 0; i < size(); ++i) {
        taps.set(d_slots[i], taps[d_slots[i]] + direction[i]);
    }
}

template class whitener<float>;
template class whitener<cfloat>;

} // namespace gr::correntropy::dsp
