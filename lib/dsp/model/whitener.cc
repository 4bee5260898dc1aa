// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/model/whitener.h"

#include "dsp/core/positive_solver.h"

#include <Eigen/Core>

namespace gr::correntropy::dsp {

template <class T>
using matrix_of = Eigen::Matrix<wide<T>, Eigen::Dynamic, Eigen::Dynamic>;

template <class T>
whitener<T>::whitener(const link_setup<T>& setup)
    : d_ops(setup.ops), d_layout(setup.layout),
      d_columns(std::min(d_layout.num_taps, most_taps) * d_layout.size()),
      d_diagonal(d_layout.size()) {}

template <class T>
void whitener<T>::prepare_plain(float gain) {
    d_slots.clear();
    for (int offset = d_layout.earliest; offset <= d_layout.latest; ++offset) {
        d_diagonal.set(d_layout.slot(offset), gain);
    }
}

template <class T>
void whitener<T>::prepare(const input_rows<T>& rows, int first, int count, scope what) {
    using matrix = matrix_of<T>;
    const int sps = d_layout.sps;
    const int taps = std::min({what.taps, d_layout.num_taps, most_taps});
    const int lowest =
        std::clamp(what.middle + (sps - taps) / 2, d_layout.earliest, d_layout.latest - taps + 1);
    const auto input = [&](int tap) {
        return rows[d_layout.row(lowest + tap)].all() + (first + d_layout.column(lowest + tap));
    };
    d_scratch.assign(2 * std::size_t(taps) * taps, 0);
    Eigen::Map<matrix> covariance(d_scratch.data(), taps, taps);
    Eigen::Map<matrix> inverse(d_scratch.data() + covariance.size(), taps, taps);

    // One symbol further down a diagonal, the sum loses its first product and gains one more.
    for (int i = 0; i < taps; ++i) {
        const view<T> a = input(i);
        for (int j = 0; j <= i; ++j) {
            const view<T> b = input(j);
            covariance(i, j) = j < sps ? wide<T>(d_ops.dot(b, a, count))
                                       : covariance(i - sps, j - sps) +
                                             wide<T>(b[count - 1] * conjugate(a[count - 1]) -
                                                     b[-1] * conjugate(a[-1]));
        }
    }
    covariance.diagonal().array() += double(what.ridge) * count;
    inverse.diagonal().setConstant(count);
    prepare_plain(what.rest);
    if (!solve_positive(covariance.data(), taps, inverse.data(), taps)) {
        return;
    }

    d_columns.all().clear(taps * d_layout.size());
    for (int j = 0; j < taps; ++j) {
        d_slots.push_back(d_layout.slot(lowest + j));
        d_diagonal.set(d_slots.back(), 0);
    }
    for (int j = 0; j < taps; ++j) {
        for (int i = 0; i < taps; ++i) {
            d_columns.set(j * d_layout.size() + d_slots[i], T(inverse(i, j)));
        }
    }
}

template <class T>
void whitener<T>::apply(view<T> gradient, span<T> direction) const {
    d_ops.multiply(gradient, d_diagonal.all(), direction, d_layout.size());
    d_ops.add_columns(d_columns.all(), gradient, d_slots, direction, d_layout.size());
}

template <class T>
float whitener<T>::cost_of_losing(span<T> taps, int first, int count, bool drop) const {
    const int size = d_layout.num_taps;
    const int at = first - d_layout.earliest;
    const Eigen::Map<const matrix_of<T>> inverse(d_scratch.data() + std::ptrdiff_t(size) * size,
                                                 size, size);
    matrix_of<T> corner = inverse.block(at, at, count, count);
    matrix_of<T> pull(count, 1);
    for (int n = 0; n < count; ++n) {
        pull(n) = taps[d_slots[at + n]];
    }
    solve_positive(corner.data(), count, pull.data(), 1);
    double cost = 0;
    for (int n = 0; n < count; ++n) {
        cost += std::real(pull(n) * wide<T>(conjugate(taps[d_slots[at + n]])));
    }
    for (int i = 0; drop && i < size; ++i) {
        const wide<T> change =
            inverse.row(i).segment(at, count).transpose().cwiseProduct(pull).sum();
        taps.set(d_slots[i], taps[d_slots[i]] - T(change));
    }
    return float(cost);
}

template class whitener<float>;
template class whitener<cfloat>;

} // namespace gr::correntropy::dsp
