// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/excerpt.h"
#include "dsp/sync/symbol_queue.h"

namespace gr::correntropy::dsp {

/// Tells whether two detectors have come to put out the same stream.
class twin_test {
public:
    /// Now and then looks at the last outputs of both. Once true, it stays so.
    bool same(const symbol_queue& one, const symbol_queue& other) {
        const std::int64_t first = one.end() - span - reach;
        if (d_same || first < d_next || first - reach < std::max(one.first(), other.first())) {
            return d_same;
        }
        d_next = first + pause;
        const auto about_mean = [first](const symbol_queue& queue, int margin) {
            const cfloat* const from = &queue.values[queue.index_of(first - margin)];
            excerpt part{{from, from + span + 2 * margin}};
            part.add(-cfloat(sum_of(part.samples)) / float(part.size()), {});
            part.normalise();
            return part.samples;
        };
        const signal middle = about_mean(one, 0);
        const signal wider = about_mean(other, reach);
        for (int lag = 0; lag <= 2 * reach; ++lag) {
            cfloat sum = 0;
            for (int k = 0; k < span; ++k) {
                sum += middle[k] * std::conj(wider[k + lag]);
            }
            d_same = d_same || power(sum) > least_share * power(float(span));
        }
        return d_same;
    }

private:
    static constexpr int span = 128;
    static constexpr int reach = 16;
    static constexpr int pause = 512;
    /// Of the power. Independent streams share as much about once in 10^20 looks.
    static constexpr float least_share = 0.4F;

    std::int64_t d_next = 0;
    bool d_same = false;
};

} // namespace gr::correntropy::dsp
