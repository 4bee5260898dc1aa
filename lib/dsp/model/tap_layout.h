// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/views.h"

namespace gr::correntropy::dsp {

/// Taps as one row for each sample of a symbol, oldest sample first, so that each row filters at
/// the symbol rate. A tap's offset is how many samples after the symbol's first sample it reads.
struct tap_layout {
    int num_taps;
    int sps;      // samples from one output to the next
    int rows;     // of input: one for each sample of a symbol
    int latest;   // greatest offset, and the main tap's index in impulse-response order
    int earliest; // least offset
    int past;     // symbols before the output's own that the taps reach
    int future;   // symbols after it
    int columns;  // in use
    int stride;   // columns stored
    int slack;    // symbols by which a model may slide the taps either way

    tap_layout(int taps, int samples_per_symbol)
        : num_taps(taps), sps(samples_per_symbol), rows(samples_per_symbol), latest((taps - 1) / 2),
          earliest(latest - taps + 1), past((sps - 1 - earliest) / sps), future(latest / sps),
          columns(past + future + 1), stride(round_up(columns, max_lanes)),
          slack(std::min(std::min(past, future) * 8 / 10, 16)) {}

    /// Symbols after an output's own that must have arrived.
    int lead() const { return future + slack; }
    int size() const { return rows * stride; }
    int row(int offset) const { return (offset + past * sps) % sps; }
    int column(int offset) const { return (offset + past * sps) / sps; }
    int slot(int offset) const { return row(offset) * stride + column(offset); }

    /// result(offset) = taps(offset + symbols * sps), or 0 where there is no such tap.
    template <class T>
    buffer<T> moved(const buffer<T>& taps, int symbols) const {
        buffer<T> result(size());
        for (int offset = earliest; offset <= latest; ++offset) {
            if (const int source = offset + symbols * sps; source >= earliest && source <= latest) {
                result.set(slot(offset), taps[slot(source)]);
            }
        }
        return result;
    }
};

} // namespace gr::correntropy::dsp
