// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/sample_store.h"
#include "dsp/frontend/oscillator.h"

#include <cstdint>

namespace gr::correntropy::dsp {

/// The symbols from `first` up to `end`.
struct symbol_range {
    symbol_index first = 0;
    symbol_index end = 0;

    int size() const { return int(end - first); }
    bool holds(symbol_index k) const { return k >= first && k < end; }
    symbol_range widened(int by) const { return {first - by, end + by}; }
    symbol_range moved(symbol_index by) const { return {first + by, end + by}; }
    symbol_range within(symbol_range limits) const {
        const symbol_index from = std::clamp(first, limits.first, limits.end);
        return {from, std::clamp(end, from, limits.end)};
    }
};

/// What is thought of one symbol, against points of unit variance.
struct belief {
    enum class basis : std::uint8_t { unseen, known, detected };

    cfloat mean;
    float variance = 1;
    basis from = basis::unseen;

    // The symbol's own evidence, once the detector has passed it.
    cfloat value = {};
    float value_variance = 0;
    float misfit = 0;  // the error's expected power, over the variance
    bool hit = false;  // by an impulse
    cfloat input = {}; // the sample at its instant
};

/// The beliefs in a stretch of symbols that moves on.
class symbol_beliefs {
public:
    symbol_range held() const { return {d_first, d_first + symbol_index(d_all.size())}; }
    belief& operator[](symbol_index k) { return d_all[k - d_first]; }
    const belief& operator[](symbol_index k) const { return d_all[k - d_first]; }

    void restart(symbol_index first) {
        d_all.clear();
        d_first = first;
    }
    /// Adds `prior(k)` for each symbol before `end` that is not yet held.
    template <class Prior>
    void extend(symbol_index end, Prior prior) {
        for (symbol_index k = held().end; k < end; ++k) {
            d_all.push_back(prior(k));
        }
    }
    void truncate(symbol_index end) { d_all.resize(std::min(end, held().end) - d_first); }
    /// Nothing before `first` will be read again.
    void release(symbol_index first) {
        if (2 * (first - d_first) > symbol_index(d_all.size())) {
            d_all.erase(d_all.begin(), d_all.begin() + (first - d_first));
            d_first = first;
        }
    }

private:
    std::vector<belief> d_all;
    symbol_index d_first = 0;
};

} // namespace gr::correntropy::dsp
