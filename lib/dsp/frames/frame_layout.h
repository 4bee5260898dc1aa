// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/paths/symbol_beliefs.h"
#include "dsp/paths/symbol_set.h"

namespace gr::correntropy::dsp {

/// A checked frame, in the engine's symbols at unit variance.
class frame_layout {
public:
    /// In the user's symbols.
    static constexpr int longest = 65'536;
    static constexpr int fewest_known = 8;
    /// Known symbols further apart than this are not searched for together.
    static constexpr int widest_anchor = 256;

    /// `given` has NaN for each unknown symbol.
    frame_layout(const signal& given, const signal_format& format);

    const symbol_set& set() const { return d_set; }
    int size() const { return int(d_symbols.size()); }
    /// Symbol k of frames that follow each other from 0 on, or NaN.
    cfloat at(symbol_index k) const { return sign_of(k / size()) * d_symbols[k % size()]; }
    /// OQPSK's real symbols change sign from frame to frame if a frame has an odd length.
    float sign_of(symbol_index frame) const { return d_alternates && frame % 2 == 1 ? -1 : 1; }
    /// The places of the unknown symbols among the user's.
    const std::vector<int>& payload() const { return d_payload; }

    /// The stretch whose known symbols are searched for.
    symbol_range anchor() const { return d_anchor; }
    int known_in_anchor() const { return d_known_in_anchor; }
    /// Of all the matches within this many symbols, only the best can be a frame.
    int match_reach() const { return d_match_reach; }

    /// A frame this many symbols later gives `likeness` of the anchor's match, in power.
    struct alias {
        int shift;
        float likeness;
    };
    /// The few that come of a sync word or preamble that repeats itself.
    const std::vector<alias>& aliases() const { return d_aliases; }

    /// The evidence in nats that its known symbols must give, against other data, for a frame that
    /// may lie anywhere.
    float needed_anywhere() const { return needed(22.5F); }
    /// The same for the frame that is due after another.
    float needed_when_due() const { return needed(10); }

private:
    /// A short sync word has only so much to give.
    float needed(float wanted) const {
        constexpr float slack = 4;
        const float most = float(d_known_in_anchor) * d_set.entropy();
        return std::min(wanted, std::max(most - slack, most / 2));
    }
    void choose_anchor();
    void find_aliases();

    symbol_set d_set;
    signal d_symbols;
    bool d_alternates;
    std::vector<int> d_payload;
    symbol_range d_anchor;
    int d_known_in_anchor = 0;
    int d_match_reach = 0;
    std::vector<alias> d_aliases;
};

} // namespace gr::correntropy::dsp
