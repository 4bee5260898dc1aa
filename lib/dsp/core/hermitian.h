// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/sample.h"

#include <array>
#include <vector>

namespace gr::correntropy::dsp {

/// A positive definite matrix that is filled in below its diagonal and then factored in place. It
/// keeps its memory, for work with many small ones; solve_positive() is for large ones.
template <class W>
class hermitian {
public:
    /// All zeros.
    void reset(int size) {
        d_size = size;
        d_cells.assign(std::size_t(size) * size, W{});
    }

    W& operator()(int row, int column) { return d_cells[row * d_size + column]; }

    /// Cholesky's L. A row that rounding has made dependent drops out of every solution.
    void factor() {
        for (int i = 0; i < d_size; ++i) {
            W* const own = row(i);
            for (int j = 0; j < i; ++j) {
                own[j] = (own[j] - dot(own, row(j), j)) * std::real(row(j)[j]);
            }
            const double left = std::real(own[i] - dot(own, own, i));
            own[i] = left > 1e-13 * std::real(own[i]) && left > 0 ? 1 / std::sqrt(left) : 0;
        }
    }

    /// x = L^-1 x, where x is 0 before `first`.
    void whiten(W* x, int first = 0) {
        for (int i = first; i < d_size; ++i) {
            W sum = x[i];
            for (int j = first; j < i; ++j) {
                sum -= row(i)[j] * x[j];
            }
            x[i] = sum * std::real(row(i)[i]);
        }
    }

    void solve(W* x) {
        whiten(x);
        for (int i = d_size - 1; i >= 0; --i) {
            x[i] *= std::real(row(i)[i]);
            for (int j = 0; j < i; ++j) {
                x[j] -= conjugate(row(i)[j]) * x[i];
            }
        }
    }

    /// Once factored.
    double log_determinant() {
        double total = 0;
        for (int i = 0; i < d_size; ++i) {
            total -= 2 * std::log(std::real(row(i)[i]));
        }
        return total;
    }

    /// One element of the inverse's diagonal.
    double inverse_at(int index) {
        d_column.assign(d_size, W{});
        d_column[index] = 1;
        whiten(d_column.data(), index);
        return std::real(dot(d_column.data(), d_column.data(), d_size));
    }

    /// The sum of a conj(b).
    static W dot(const W* a, const W* b, int count) {
        if (count < 4) {
            W sum{};
            for (int k = 0; k < count; ++k) {
                sum += a[k] * conjugate(b[k]);
            }
            return sum;
        }
        // Real multiples take fewer instructions, and with four sums no addition waits for another.
        std::array<W, 2> by_real{};
        std::array<W, 2> by_imaginary{};
        const auto add = [&](int k, int n) {
            by_real[n] += a[k] * std::real(b[k]);
            by_imaginary[n] += a[k] * std::imag(b[k]);
        };
        for (int k = 0; k + 1 < count; k += 2) {
            add(k, 0);
            add(k + 1, 1);
        }
        if (count % 2 == 1) {
            add(count - 1, 0);
        }
        if constexpr (std::is_floating_point_v<W>) {
            return by_real[0] + by_real[1];
        } else {
            return by_real[0] + by_real[1] + W(0, -1) * (by_imaginary[0] + by_imaginary[1]);
        }
    }

private:
    W* row(int index) { return &d_cells[index * d_size]; }

    int d_size = 0;
    std::vector<W> d_cells; // once factored, the diagonal holds reciprocals
    std::vector<W> d_column;
};

} // namespace gr::correntropy::dsp
