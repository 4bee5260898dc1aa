// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/views.h"

#include <algorithm>
#include <cstdint>
#include <set>
#include <vector>

namespace gr::correntropy::dsp {

/// Which output symbols are known. A start during training begins the sequence again.
template <class T>
class training_schedule {
public:
    explicit training_schedule(const std::vector<T>& symbols) : d_symbols(int(symbols.size())) {
        for (int i = 0; i < length(); ++i) {
            d_symbols.set(i, symbols[i]);
        }
    }

    int length() const { return d_symbols.size(); }
    bool ever_started() const { return d_start >= 0; }
    void add_start(std::int64_t position) { d_starts.insert(position); }

    /// Moves on to `position`; true if the sequence starts there.
    bool advance(std::int64_t position) {
        const bool starting = !d_starts.empty() && *d_starts.begin() <= position;
        if (starting) {
            d_start = position;
            d_starts.erase(d_starts.begin(), d_starts.upper_bound(position));
        }
        return starting;
    }

    /// Whether the symbol at `position` is known. Lowers `until` to where that next changes.
    bool covers(std::int64_t position, std::int64_t& until) const {
        const bool inside = ever_started() && position < d_start + length();
        if (inside) {
            until = std::min(until, d_start + length());
        }
        if (!d_starts.empty()) {
            until = std::min(until, *d_starts.begin());
        }
        return inside;
    }

    view<T> symbols_from(std::int64_t position) const {
        return d_symbols.all() + int(position - d_start);
    }

    void clear() {
        d_starts.clear();
        d_start = -1;
    }

private:
    buffer<T> d_symbols;
    std::set<std::int64_t> d_starts;
    std::int64_t d_start = -1;
};

} // namespace gr::correntropy::dsp
