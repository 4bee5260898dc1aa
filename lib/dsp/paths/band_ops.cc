// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/paths/band_matrix.h"

#include "dsp/paths/path_profile.h"
#include "dsp/simd/targets.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/paths/band_ops.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/correlate-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

/// Adds `weight` times conj(h) times h to the rows after q.
HWY_INLINE void add_outer(view<cfloat> h, float weight, int q, band_matrix& band) {
    const int length = band.length;
    const int stride = band.stride;
    span<cfloat> row = band.row(q + 1);
    for (int d = 1; d < length; ++d, row = row + stride) {
        const complex_vec factor = conjugate(splat(h[d])) * splat(weight);
        for (int c = 0; c < length - d; c += lanes) {
            store(mul_add(factor, load_once(h + (d + c)), load(row + c)), row + c);
        }
    }
}

/// Adds `value` times conj(h) to the sums from q on.
HWY_INLINE void add_sums(view<cfloat> h, cfloat value, int q, int length, band_matrix& band) {
    for (int c = 0; c < length; c += lanes) {
        const span<cfloat> sums = band.sums.all() + (q + c);
        store(mul_conj_add(splat(value), load(h + c), load(sums)), sums);
    }
}

/// Every `step`-th value, for a step of 1 or 2.
template <class T>
HWY_INLINE pack<T> load_every(view<T> from, int step) {
    return step == 1 ? load(from) : evens(load(from), load(from + lanes));
}

HWY_INLINE void transpose(std::array<complex_vec, lanes>& square) {
    for (int round = 1; round < lanes; round *= 2) {
        const std::array<complex_vec, lanes> before = square;
        for (int k = 0; k < lanes / 2; ++k) {
            square[k] = evens(before[2 * k], before[2 * k + 1]);
            square[k + lanes / 2] = odds(before[2 * k], before[2 * k + 1]);
        }
    }
}

/// The channel's taps and the samples, both over the noise's deviation. Each is a series in time
/// with one value a symbol, so that a vector serves several rows of the band.
class whitened_channel {
public:
    /// `weight` multiplies the samples' precisions.
    whitened_channel(const band_samples& samples, float weight, band_matrix& band)
        : d_rows(samples.rows), d_length(band.length),
          d_stride(round_up(band.count + band.length + 2 * lanes, 2 * lanes) + lanes) {
        band.work.make_room(lanes + (d_length + 1) * d_rows * d_stride);
        d_series = band.work.all() + lanes;
        const int oldest = samples.newest - (band.count - 1) * d_rows;
        const int skipped = std::min((std::max(-oldest, 0) + d_rows - 1) / d_rows, band.count);
        for (int row = 0; row < d_rows; ++row) {
            for (int m = skipped; m < band.count; m += lanes) {
                whiten(samples, weight, oldest + m * d_rows + row, row, m);
            }
            for (int d = 0; d <= d_length; ++d) {
                (series(d, row) - lanes).clear(lanes + skipped);
                (series(d, row) + band.count).clear(d_length);
            }
        }
    }

    /// For the symbols from `m` on, the term that links each with the one `c` before it.
    HWY_INLINE complex_vec link(int m, int c) const {
        return along(m, d_length - c, [c](int d) { return d + c; });
    }
    /// And their matched filters' outputs.
    HWY_INLINE complex_vec match(int m) const {
        return along(m, d_length, [this](int) { return d_length; });
    }

private:
    /// Tap d, or for the band's length the samples.
    span<cfloat> series(int d, int row) const { return d_series + (d * d_rows + row) * d_stride; }

    HWY_INLINE void whiten(const band_samples& samples, float weight, int n, int row, int m) const {
        const int paths = int(samples.gains.size());
        const vec root = hn::Sqrt(splat(weight) * load_every(samples.precisions + n, d_rows));
        std::array<complex_vec, path::most> gains; // NOLINT(*-member-init)
        for (int p = 0; p < paths; ++p) {
            gains[p] = load_every(samples.gains[p] + n, d_rows) * root;
        }
        complex_vec total = splat(cfloat{});
        for (int d = 0; d < d_length; ++d) {
            const view<cfloat> pulses = samples.pulses + (d * d_rows + row) * paths;
            complex_vec tap = splat(cfloat{});
            for (int p = 0; p < paths; ++p) {
                tap = mul_add(gains[p], splat(pulses[p]), tap);
            }
            store(tap, series(d, row) + m);
            total = total + tap;
        }
        store(load_every(samples.values + n, d_rows) * root - total * splat(samples.centre),
              series(d_length, row) + m);
    }

    /// Sums the series `other(d)` along the first `taps` of the symbols' own responses.
    template <class Other>
    HWY_INLINE complex_vec along(int m, int taps, Other other) const {
        complex_vec total = splat(cfloat{});
        for (int row = 0; row < d_rows; ++row) {
            complex_vec part = splat(cfloat{});
            for (int d = 0; d < taps; ++d) {
                part = mul_conj_add(load_once<cfloat>(series(other(d), row) + (m + d)),
                                    load_once<cfloat>(series(d, row) + (m + d)), part);
            }
            total = total + part;
        }
        return total;
    }

    int d_rows;
    int d_length;
    int d_stride; // an odd number of vectors, so that the series spread over the cache
    span<cfloat> d_series;
};

template <class T>
class loops final : public band_ops<T> {
    void add(const band_samples& samples, band_matrix& band) const override {
        // A real symbol has only half the noise along it.
        const whitened_channel channel(samples, 2.0F / dimensions<T>, band);
        for (int q = 0; q < band.count; q += lanes) {
            const int m = band.count - q - lanes;
            const span<cfloat> sums = band.sums.all() + q;
            store(load(sums) + reversed(channel.match(m)), sums);
            for (int first = 0; first < band.length; first += lanes) {
                std::array<complex_vec, lanes> terms; // NOLINT(*-member-init)
                for (int c = 0; c < lanes; ++c) {
                    terms[c] = channel.link(m, first + c);
                }
                transpose(terms);
                for (int k = 0; k < lanes; ++k) {
                    const span<cfloat> row = band.row(q + lanes - 1 - k) + first;
                    store(load(row) + terms[k], row);
                }
            }
        }
    }

    void eliminate(const cfloat* known, band_matrix& band) const override {
        for (int q = 0; q < band.count; ++q) {
            const span<cfloat> row = band.row(q);
            if constexpr (!is_complex<T>) {
                row.imaginary().clear(band.length);
                band.sums.set(q, band.sums[q].real());
            }
            cfloat symbol = known[q];
            if (!usable(symbol)) {
                const float variance = 1 / (std::max(row[0].real(), 0.0F) + 1);
                symbol = variance * band.sums[q];
                add_outer(row, -variance, q, band);
            }
            add_sums(row + 1, -symbol, q + 1, band.length - 1, band);
        }
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#define CORRENTROPY_OPS band_ops
#include "dsp/simd/dispatch-inl.h"
