// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/planar.h"

namespace gr::correntropy::dsp {

/// Taps as one row for each sample phase, oldest sample first, so that each row filters at the
/// symbol rate. A tap's offset is how many samples after the symbol's first sample it reads.
struct tap_layout {
    int num_taps;
    int sps;
    int latest;   // greatest offset, and the main tap's index in impulse-response order
    int earliest; // least offset
    int past;     // symbols before the output's own that the taps reach
    int future;   // symbols after it
    int span;     // columns in use
    int stride;   // columns stored
    int slack;    // symbols by which a model may slide the taps either way

    tap_layout(int taps, int samples_per_symbol)
        : num_taps(taps), sps(samples_per_symbol), latest((taps - 1) / 2),
          earliest(latest - taps + 1), past((sps - 1 - earliest) / sps), future(latest / sps),
          span(past + future + 1), stride(round_up(span, max_lanes)),
          slack(std::min(std::min(past, future) * 8 / 10, 16)) {}

    /// Symbols after an output's own that must have arrived.
    int lead() const { return future + slack; }
    int size() const { return sps * stride; }
    int phase(int offset) const { return (offset + past * sps) % sps; }
    int column(int offset) const { return (offset + past * sps) / sps; }
    int slot(int offset) const { return phase(offset) * stride + column(offset); }

    /// to(offset) = from(offset + symbols * sps), or 0 where there is no such tap.
    template <class T>
    void move(planar<T> from, int symbols, planar<T> to) const {
        for (int offset = earliest; offset <= latest; ++offset) {
            const int source = offset + symbols * sps;
            to.set(slot(offset), source >= earliest && source <= latest ? from[slot(source)] : T{});
        }
    }
};

} // namespace gr::correntropy::dsp
