// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/signal_format.h"
#include "dsp/frontend/stagger_loop.h"

namespace gr::correntropy::dsp {

/// Undoes what the keying adds to plain PSK: the stagger, or the turn from symbol to symbol.
class keying_remover {
public:
    /// `line_snr` is the evidence of the carrier in one symbol.
    keying_remover(const signal_format& format, double line_snr) : d_turn(format.turn()) {
        if (format.staggered()) {
            d_stagger.emplace(format.rolloff, line_snr);
        }
    }

    /// `y` has two samples a symbol from symbol `first` on. The first `idle` hold no signal.
    /// The `others` are more beams, which are turned as `y` is.
    void apply(cfloat* y, std::int64_t first, int symbols, int idle = 0,
               std::vector<cfloat*> others = {}) {
        if (d_stagger) {
            d_stagger->destagger(y, first, symbols, idle, others);
        } else if (d_turn != 0) {
            others.push_back(y);
            for (cfloat* const row : others) {
                stream_ops::mix(row, 2 * symbols, {-d_turn * double(first % 8), -d_turn / 2}, row);
            }
        }
    }

    /// The carrier that it takes out as well, in cycles a symbol.
    double frequency() const { return d_stagger ? d_stagger->frequency() : 0; }

private:
    double d_turn;
    std::optional<stagger_loop> d_stagger;
};

} // namespace gr::correntropy::dsp
