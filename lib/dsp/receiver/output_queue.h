// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/symbol_block.h"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace gr::correntropy::dsp {

/// Where an output came from.
enum class origin : std::uint8_t { passed, followed, locked };

inline bool all_are(origin kind, const origin* first, std::ptrdiff_t count) {
    std::uint8_t others = 0; // with no early exit, the loop is a few vectors
    for (std::ptrdiff_t k = 0; k < count; ++k) {
        others |= std::uint8_t(first[k]) ^ std::uint8_t(kind);
    }
    return others == 0;
}

/// Outputs waiting out the latency. Until they leave, a better model may write them again.
template <class T>
class output_queue {
public:
    explicit output_queue(int delay)
        : d_length(delay + 5 * block_symbols), d_values(capacity()), d_reliability(capacity()),
          d_variance(capacity()), d_origins(capacity()), d_first(-delay - block_symbols) {}

    /// The outputs from `k` on, which may be up to a block before the oldest.
    output_rows<T> rows(symbol_index k) {
        return {&d_values[index(k)], &d_reliability[index(k)], &d_variance[index(k)]};
    }
    origin* origins(symbol_index k) { return &d_origins[index(k)]; }

    void mark(symbol_index first, symbol_index last, origin from) {
        if (first < last) {
            std::fill(origins(first), origins(last), from);
        }
    }

    /// Copies `count` outputs out. Only locked ones can be trusted.
    void read(symbol_index first, int count, const output_rows<T>& out, origin* from) {
        out.copy_from(rows(first), count);
        std::copy_n(origins(first), count, from);
        if (all_are(origin::locked, from, count)) {
            return;
        }
        for (int k = 0; k < count; ++k) {
            out.reliability[k] = from[k] == origin::locked ? out.reliability[k] : 0;
            out.variance[k] = from[k] == origin::locked ? out.variance[k] : no_limit;
        }
    }

    /// Lets go of the outputs more than a block before `oldest`.
    void release(symbol_index oldest) {
        const std::ptrdiff_t gone = oldest - block_symbols - d_first;
        if (gone + d_length <= capacity()) {
            return;
        }
        rows(d_first).copy_from(rows(d_first + gone), capacity() - gone);
        std::fill(std::copy(d_origins.begin() + gone, d_origins.end(), d_origins.begin()),
                  d_origins.end(), origin::passed);
        d_first += gone;
    }

private:
    int capacity() const { return 4 * d_length; }
    std::size_t index(symbol_index k) const {
        expect_in_range(k >= d_first && k - d_first < capacity());
        return k - d_first;
    }

    int d_length;
    std::vector<T> d_values;
    std::vector<float> d_reliability;
    std::vector<float> d_variance;
    std::vector<origin> d_origins;
    symbol_index d_first;
};

} // namespace gr::correntropy::dsp
