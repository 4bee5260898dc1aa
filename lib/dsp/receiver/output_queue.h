// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/symbol_block.h"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace gr::correntropy::dsp {

/// Where an output came from.
enum class origin : std::uint8_t { passed, followed, locked };

/// Outputs waiting out the latency. Until they leave, a better model may write them again.
template <class T>
class output_queue {
public:
    explicit output_queue(int delay)
        : d_length(delay + 3 * block_symbols), d_values(capacity()), d_reliability(capacity()),
          d_origins(capacity()), d_first(-delay) {}

    T* values(symbol_index k) { return &d_values[index(k)]; }
    float* reliability(symbol_index k) { return &d_reliability[index(k)]; }
    origin* origins(symbol_index k) { return &d_origins[index(k)]; }

    void mark(symbol_index first, symbol_index last, origin from) {
        std::fill(origins(first), origins(std::max(first, last)), from);
    }

    /// Copies `count` outputs out. `rated` may be null.
    void read(symbol_index first, int count, T* out, float* rated, origin* from) {
        std::copy_n(values(first), count, out);
        std::copy_n(origins(first), count, from);
        if (rated != nullptr) {
            std::copy_n(reliability(first), count, rated);
        }
    }

    /// Lets go of the outputs before `oldest`.
    void release(symbol_index oldest) {
        if (oldest - d_first + d_length <= capacity()) {
            return;
        }
        const std::ptrdiff_t gone = oldest - d_first;
        std::copy(d_values.begin() + gone, d_values.end(), d_values.begin());
        std::copy(d_reliability.begin() + gone, d_reliability.end(), d_reliability.begin());
        std::fill(std::copy(d_origins.begin() + gone, d_origins.end(), d_origins.begin()),
                  d_origins.end(), origin::passed);
        d_first = oldest;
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
    std::vector<origin> d_origins;
    symbol_index d_first;
};

} // namespace gr::correntropy::dsp
