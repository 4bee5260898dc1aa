// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/core/positive_solver.h"

#include <Eigen/Cholesky>

namespace gr::correntropy::dsp {

template <class Wide>
bool solve_positive(Wide* a, int size, Wide* b, int columns) {
    using matrix = Eigen::Matrix<Wide, Eigen::Dynamic, Eigen::Dynamic>;
    Eigen::Map<matrix> left(a, size, size);
    Eigen::Map<matrix> right(b, size, columns);
    const Eigen::LLT<Eigen::Ref<matrix>> factored(left);
    if (factored.info() != Eigen::Success) {
        return false;
    }
    factored.solveInPlace(right);
    return true;
}

template bool solve_positive(double*, int, double*, int);
template bool solve_positive(std::complex<double>*, int, std::complex<double>*, int);

} // namespace gr::correntropy::dsp
