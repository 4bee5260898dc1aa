// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frames/blind_stream.h"
#include "dsp/frames/found_frame.h"

namespace gr::correntropy::dsp {

/// Finds frames among the symbols that the engine has locked on blind, and turns them the right
/// way. Evidence adds up over frames that follow each other, so it finds those too weak to stand
/// alone.
class frame_spotter {
public:
    /// It looks `patience` symbols ahead for the frames that bear out a doubtful one.
    frame_spotter(const blind_stream& stream, const frame_layout& layout,
                  const signal_format& format, int patience);

    /// The next frame among the settled symbols. If they have `ended`, it passes them all.
    std::optional<found_frame> next(bool ended);
    /// No frame will be found that starts before this symbol.
    std::int64_t position() const { return d_position / width(); }

private:
    struct reading {
        symbol_index start; // counted as the engine's symbols
        cfloat turn;        // that sets it right
        float evidence;
    };

    int width() const { return d_stream.outputs().width(); }
    std::size_t index_of(symbol_index k) const;
    double time_of(symbol_index k) const;
    float evidence_of(symbol_index start, cfloat turn, symbol_range part) const;
    reading read(symbol_index start) const;
    std::optional<reading> best_match(int count);
    std::optional<bool> borne_out(const reading& first, bool due, bool ended) const;
    found_frame take(const reading& found, bool due);

    const array_ops<cfloat>& d_ops = array_ops<cfloat>::current();
    const blind_stream& d_stream;
    const frame_layout& d_layout;
    int d_width_out;
    int d_patience;
    buffer<cfloat> d_template;
    growing<cfloat> d_values, d_sums;
    float d_energy;

    symbol_index d_position = 0;
    bool d_due = false; // a frame ended at the position
};

} // namespace gr::correntropy::dsp
