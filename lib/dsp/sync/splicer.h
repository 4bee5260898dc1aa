// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/baseband.h"
#include "dsp/sync/symbol_queue.h"

namespace gr::correntropy::dsp {

/// Cuts bursts of noise out of the engine's input, and puts erased outputs in their place. The
/// engine never sees them, so they cost it neither its lock nor its model.
class splicer {
public:
    /// What the engine is to get of `y`, which has two samples for each of the symbols from `first`
    /// on. `blemishes` are timed in symbols, and reach `margin` beyond both ends. `offset` is the
    /// carrier that is left on `y`, in cycles a symbol.
    std::pair<const cfloat*, int> cut(const cfloat* y, std::int64_t first, int symbols,
                                      const std::deque<blemish>& blemishes, double offset);
    /// Fills in the cuts that the outputs have reached.
    void restore(symbol_queue& outputs);

    /// Shorter noise is left in unless it drowns the signal, since the engine rides through it.
    static constexpr int margin = 12;

private:
    struct stretch {
        std::int64_t first;
        std::int64_t end;
    };

    std::deque<stretch> d_cuts;
    double d_phase = 0; // by which the carrier moved in all cuts so far
    signal d_kept;
};

} // namespace gr::correntropy::dsp
