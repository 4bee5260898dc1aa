// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sparks/spark_ops.h"

#include "dsp/simd/targets.h"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/sparks/spark_ops.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/correlate-inl.h"
#include "dsp/simd/for_vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

template <class T>
class loops final : public spark_ops<T> {
    using spark_ops<T>::cell;
    using spark_ops<T>::row_length;

    float usual_power(view<T> x, int count) const override {
        // Gaussian samples lose under 2% by this.
        constexpr float outlier = is_complex<T> ? 6 : 10;
        constexpr int most_rounds = 12;
        float limit = std::numeric_limits<float>::max();
        for (int round = 0;; ++round) {
            int kept = 0;
            vec total = splat(0.0F);
            vec largest = total;
            const auto add = [&](int k, mask live) HWY_ATTR {
                const vec powers = power(load(x + k));
                const mask inside = hn::And(powers <= splat(limit), live);
                kept += count_true(inside);
                total = total + keep(inside, powers);
                largest = hn::Max(largest, keep(inside, powers));
            };
            for_vectors(count, add);
            const float mean = sum(total) / float(std::max(kept, 1));
            limit = outlier * mean;
            if (!any_true(largest > splat(limit)) || round == most_rounds) {
                return mean;
            }
        }
    }

    void cell_peaks(view<T> x, int cells, float* peaks) const override {
        for (int n = 0; n < cells; ++n) {
            vec largest = splat(0.0F);
            for (int k = 0; k < cell; k += lanes) {
                const vec powers = power(load(x + (n * cell + k)));
                const mask finite = powers <= splat(std::numeric_limits<float>::max());
                largest = hn::Max(largest, keep(finite, powers));
            }
            peaks[n] = greatest(largest);
        }
    }

    void mix_rows(view<T> rows, const std::array<float, 4>& weights, span<T> out) const override {
        const vec shares[] = {splat(weights[0]), splat(weights[1]), splat(weights[2]),
                              splat(weights[3])};
        for (int k = 0; k < row_length; k += lanes) {
            auto total = load(rows + k) * shares[0];
            for (int n = 1; n < 4; ++n) {
                total = mul_add(load(rows + (n * row_length + k)), shares[n], total);
            }
            store(total, out + k);
        }
    }

    void match_row(view<T> x, view<T> row, int places, T* out) const override {
        for (int place = 0; place < places; ++place) {
            auto total = splat(T{});
            for (int k = 0; k < row_length; k += lanes) {
                total = mul_conj_add(load_once(x + (place + k)), load(row + k), total);
            }
            out[place] = sum(total);
        }
    }
};

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#define CORRENTROPY_OPS spark_ops
#include "dsp/simd/dispatch-inl.h"
