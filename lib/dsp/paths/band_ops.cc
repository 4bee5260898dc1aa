// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/paths/band_matrix.h"

#include "dsp/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/paths/band_ops.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

/// Adds `weight` times conj(h) times h to the rows from q + `from` on.
HWY_INLINE void add_outer(view<cfloat> h, float weight, int q, int from, band_matrix& band) {
    const int length = band.length;
    for (int d = from; d < length; ++d) {
        const complex_vec factor = splat(weight * std::conj(h[d]));
        const span<cfloat> row = band.row(q + d);
        for (int c = 0; c < length - d; c += lanes) {
            store(mul_add(factor, load(h + (d + c)), load(row + c)), row + c);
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

template <class T>
class loops final : public band_ops<T> {
    void add(const band_samples& samples, band_matrix& band) const override {
        buffer<cfloat> response(band.stride);
        const span<cfloat> h = response.all();
        for (int q = 0, n = samples.newest; q < band.count && n >= 0; ++q, n -= samples.step) {
            cfloat value = samples.values[n];
            for (int c = 0; c < band.length; c += lanes) {
                complex_vec taps = splat(cfloat{});
                for (int p = 0; p < int(samples.gains.size()); ++p) {
                    taps = mul_add(splat(samples.gains[p][n]),
                                   load(samples.pulses + (p * band.stride + c)), taps);
                }
                store(taps, h + c);
                value -= samples.centre != cfloat{} ? samples.centre * sum(taps) : 0;
            }
            // A real symbol has only half the noise along it.
            const float weight = samples.precisions[n] * 2 / dimensions<T>;
            add_outer(h, weight, q, 0, band);
            add_sums(h, weight * value, q, band.length, band);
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
                add_outer(row, -variance, q, 1, band);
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
