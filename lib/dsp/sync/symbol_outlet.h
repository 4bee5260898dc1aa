// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frames/blind_stream.h"
#include "dsp/frames/found_frame.h"
#include "dsp/sync/symbol_detector.h"

#include <deque>

namespace gr::correntropy::dsp {

/// Gives the user the engine's outputs, and frames in their place, with the events that go on them.
class symbol_outlet {
public:
    /// `was_locked` is the state of the last stream's last output.
    symbol_outlet(const blind_stream& blind, symbol_detector& detector, bool was_locked)
        : d_blind(blind), d_detector(detector), d_locked(was_locked) {}

    /// The next `mark` event is to come on the symbol at this time.
    void mark(double time) { d_marks.push_back(time); }

    /// What follows may have another rotation, so its lock gets an event even if there was one
    /// before.
    void announce_again() { d_continues = false; }
    /// Sends the engine's outputs up to `end`.
    void pass(std::int64_t end, output_items& out);
    /// Sends them up to the frame, and then the frame instead of those that it covers. With a
    /// `layout`, a whole frame is a packet too.
    void put(const found_frame& frame, const frame_layout* layout, output_items& out);
    /// Puts the marks that are left on the last of `out`, if that is from `first_item` on.
    void finish(std::size_t first_item, output_items& out);

    /// The engine's outputs before this have been sent or passed over.
    std::int64_t position() const { return d_position; }

private:
    std::int64_t symbol_at(double time) const;
    void note_locks(const symbol_queue& symbols, std::int64_t first, std::int64_t end,
                    output_items& out);
    template <class Place>
    void place_marks(std::size_t items, Place place, output_items& out);

    const blind_stream& d_blind;
    symbol_detector& d_detector;
    std::int64_t d_position = 0;
    bool d_locked;
    bool d_continues = false; // the next output has the rotation of the last
    bool d_after_frame = false;
    std::deque<double> d_marks;
};

} // namespace gr::correntropy::dsp
