// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/baseband.h"
#include "dsp/frontend/signal_format.h"
#include "dsp/model/alphabet.h"
#include "dsp/sync/symbol_queue.h"

namespace gr::correntropy::dsp {

/// Fits what is left of each spark to the errors of the outputs that can be decided, and takes it
/// out. Each output gets the fit of the others alone, so it is not pulled towards its own decision,
/// and its variance grows by what that fit leaves in doubt. Noise only adds to the variance.
template <class T>
class blemish_repair {
public:
    blemish_repair(const signal_format& format, const alphabet<T>& symbols)
        : d_symbols(symbols), d_rolloff(format.rolloff), d_turn(format.turn()) {}

    /// Works on the outputs from index `first` on, which came through these taps, and drops the
    /// blemishes that later outputs are out of reach of. Their times are in symbols.
    void run(std::deque<blemish>& blemishes, const std::vector<T>& taps, std::size_t first,
             symbol_queue& outputs);

private:
    /// At unit power.
    struct output {
        T value;
        float variance;
        T response; // to a blemish of the expected size
    };

    void repair(const blemish& left, const std::vector<T>& taps, std::size_t first,
                symbol_queue& outputs);
    void refit();

    const alphabet<T>& d_symbols;
    double d_rolloff;
    double d_turn;
    std::vector<output> d_reached;
    signal d_pulse;
};

} // namespace gr::correntropy::dsp
