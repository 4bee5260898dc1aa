// SPDX-License-Identifier: GPL-3.0-or-later
// The matrix P of recursive least squares, in double precision.
#if defined(CORRENTROPY_INVERSE_COVARIANCE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_INVERSE_COVARIANCE_INL_H
#undef CORRENTROPY_INVERSE_COVARIANCE_INL_H
#else
#define CORRENTROPY_INVERSE_COVARIANCE_INL_H
#endif

#include "dsp/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

template <class T>
class inverse_covariance {
public:
    using number = wide<T>;

    explicit inverse_covariance(int size)
        : d_size(size), d_plane(round_up(size, width)), d_column(d_plane * dimensions<T>),
          d_matrix(std::size_t(d_column) * size), d_direction(d_column) {}

    /// P = diag(variance(i))
    template <class Variance>
    void reset(Variance variance) {
        std::fill(d_matrix.begin(), d_matrix.end(), 0.0);
        for (int i = 0; i < d_size; ++i) {
            column(i)[i] = variance(i);
        }
    }

    /// Sets the direction to P conj(x), and returns x . direction.
    double aim(view<T> x) {
        for (int i = 0; i < d_plane; i += width) {
            doubles total{hn::Zero(tag()), hn::Zero(tag())};
            for (int j = 0; j < d_size; ++j) {
                total = add_product(total, read(column(j) + i), conjugate(number(x[j])));
            }
            write(total, d_direction.data() + i);
        }
        double leverage = 0;
        for (int i = 0; i < d_size; ++i) {
            leverage += std::real(number(x[i]) * direction(i));
        }
        return leverage;
    }

    number direction(int i) const { return element(d_direction.data(), i); }

    /// P = growth * (P - share * direction direction^H)
    void shrink(double share, double growth) {
        const auto kept = hn::Set(tag(), growth);
        for (int j = 0; j < d_size; ++j) {
            const number factor = conjugate(direction(j)) * (-share * growth);
            double* const values = column(j);
            for (int i = 0; i < d_plane; i += width) {
                const doubles old = read(values + i);
                write(add_product({old.re * kept, old.im * kept}, read(d_direction.data() + i),
                                  factor),
                      values + i);
            }
        }
    }

    /// Removes the skew-Hermitian part that rounding seeds and forgetting amplifies.
    void make_hermitian() {
        for (int j = 0; j < d_size; ++j) {
            for (int i = 0; i <= j; ++i) {
                const number mean =
                    (element(column(j), i) + conjugate(element(column(i), j))) / 2.0;
                set(column(j), i, mean);
                set(column(i), j, conjugate(mean));
            }
        }
    }

    /// Brings P[i][i] below `limit`, as if tap i had been measured and found right. Unlike
    /// scaling P, this leaves the directions that the input does excite as they are.
    void bound(int i, double limit) {
        const double variance = column(i)[i];
        if (variance > limit) {
            std::copy_n(column(i), d_column, d_direction.begin());
            shrink(1 / (variance + limit), 1);
        }
    }

private:
    using tag = hn::CappedTag<double, max_lanes / 2>;
    static constexpr int width = int(hn::MaxLanes(tag()));

    /// `im` is unused when T is real.
    struct doubles {
        hn::Vec<tag> re;
        hn::Vec<tag> im;
    };

    /// Each column is its real parts, then its imaginary parts.
    double* column(int j) { return d_matrix.data() + std::ptrdiff_t(j) * d_column; }

    number element(const double* values, int i) const {
        if constexpr (is_complex<T>) {
            return {values[i], values[d_plane + i]};
        } else {
            return values[i];
        }
    }

    void set(double* values, int i, number value) const {
        values[i] = std::real(value);
        if constexpr (is_complex<T>) {
            values[d_plane + i] = value.imag();
        }
    }

    HWY_INLINE doubles read(const double* from) const {
        return {hn::LoadU(tag(), from),
                is_complex<T> ? hn::LoadU(tag(), from + d_plane) : hn::Zero(tag())};
    }

    HWY_INLINE void write(doubles value, double* to) const {
        hn::StoreU(value.re, tag(), to);
        if constexpr (is_complex<T>) {
            hn::StoreU(value.im, tag(), to + d_plane);
        }
    }

    static HWY_INLINE doubles add_product(doubles total, doubles a, number b) {
        const auto re = hn::Set(tag(), std::real(b));
        if constexpr (is_complex<T>) {
            const auto im = hn::Set(tag(), b.imag());
            return {total.re + hn::NegMulAdd(a.im, im, a.re * re),
                    total.im + hn::MulAdd(a.re, im, a.im * re)};
        } else {
            return {hn::MulAdd(a.re, re, total.re), total.im};
        }
    }

    int d_size;
    int d_plane;
    int d_column;
    aligned_vector<double> d_matrix;
    aligned_vector<double> d_direction;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
