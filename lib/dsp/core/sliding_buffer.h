// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/views.h"

#include <utility>

namespace gr::correntropy::dsp {

/// A stretch of a stream, with the samples before it at negative indices.
template <class T>
class sliding_buffer {
public:
    sliding_buffer(int history, int length)
        : d_history(round_up(history, max_lanes)), d_length(length),
          d_values(d_history + length + overrun) {}

    int length() const { return d_length; }
    view<T> at(int index) const { return d_values.all() + (d_history + index); }
    span<T> at(int index) { return d_values.all() + (d_history + index); }

    /// Makes the sample at `count` the new first one.
    void slide(int count) { at(-d_history).copy_from(at(count - d_history), d_history); }
    void slide() { slide(d_length); }

    /// Keeps at least this much history from now on.
    void reach_back(int history) {
        if (history > d_history) {
            sliding_buffer longer(history, d_length);
            longer.at(-d_history).copy_from(at(-d_history), d_history + d_length);
            *this = std::move(longer);
        }
    }

private:
    // Tiles of vectors may read and write this far past the last value that counts.
    static constexpr int overrun = 4 * max_lanes;

    int d_history;
    int d_length;
    buffer<T> d_values;
};

} // namespace gr::correntropy::dsp
