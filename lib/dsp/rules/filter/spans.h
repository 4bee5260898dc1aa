// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>

namespace gr::correntropy::dsp {

/// Stretches of a stream, added and visited in order.
class spans {
public:
    /// Adds [begin, end).
    void add(std::int64_t begin, std::int64_t end) {
        if (!d_spans.empty() && begin <= d_spans.back().end) {
            d_spans.back().end = std::max(d_spans.back().end, end);
        } else if (begin < end) {
            d_spans.push_back({begin, end});
        }
    }

    /// Whether `position` is in a span. Lowers `until` to where that next changes.
    bool covers(std::int64_t position, std::int64_t& until) {
        while (!d_spans.empty() && d_spans.front().end <= position) {
            d_spans.pop_front();
        }
        if (d_spans.empty()) {
            return false;
        }
        const bool inside = d_spans.front().begin <= position;
        until = std::min(until, inside ? d_spans.front().end : d_spans.front().begin);
        return inside;
    }

private:
    struct stretch {
        std::int64_t begin;
        std::int64_t end;
    };

    std::deque<stretch> d_spans;
};

} // namespace gr::correntropy::dsp
