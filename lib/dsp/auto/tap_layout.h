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

    tap_layout(int taps, int samples_per_symbol)
        : num_taps(taps), sps(samples_per_symbol), latest(taps / 2), earliest(latest - taps + 1),
          past((sps - 1 - earliest) / sps), future(latest / sps), span(past + future + 1),
          stride(round_up(span, max_lanes)) {}

    int size() const { return sps * stride; }
    int phase(int offset) const { return (offset + past * sps) % sps; }
    int column(int offset) const { return (offset + past * sps) / sps; }
    int slot(int offset) const { return phase(offset) * stride + column(offset); }

    /// 1 in the slots that hold a tap and 0 in the padding.
    template <class T>
    planar_buffer<T> mask() const {
        planar_buffer<T> ones(size());
        for (int offset = earliest; offset <= latest; ++offset) {
            ones.set(slot(offset), 1);
        }
        return ones;
    }
};

} // namespace gr::correntropy::dsp
