// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/symbol_outlet.h"

namespace gr::correntropy::dsp {

std::int64_t symbol_outlet::symbol_at(double time) const {
    return std::clamp(d_blind.symbol_at(time), d_position, d_blind.settled());
}

/// For symbols that are about to be appended.
void symbol_outlet::note_locks(const symbol_queue& symbols, std::int64_t first, std::int64_t end,
                               output_items& out) {
    const auto* const flags = symbols.locked.data() + symbols.index_of(first);
    const auto* const last = symbols.locked.data() + symbols.index_of(end);
    // A new signal has a rotation of its own, so its lock is announced again.
    d_locked = d_locked && (d_continues || *flags == 0);
    d_continues = true;
    for (const auto* next = flags; (next = std::find(next, last, int(!d_locked))) != last;) {
        d_locked = !d_locked;
        out.events.push_back(
            {out.values.size() +
                 d_detector.items_in((next - flags) / symbols.width() * symbols.width()),
             d_locked ? output_items::change::locked : output_items::change::unlocked});
    }
}

/// `place` gives a time's item among those about to be appended.
template <class Place>
void symbol_outlet::place_marks(std::size_t items, Place place, output_items& out) {
    for (; !d_marks.empty(); d_marks.pop_front()) {
        const auto item = std::size_t(std::max<std::int64_t>(place(d_marks.front()), 0));
        if (item >= items) {
            return;
        }
        out.events.push_back({out.values.size() + item, output_items::change::mark});
    }
}

void symbol_outlet::pass(std::int64_t end, output_items& out) {
    if (end <= d_position) {
        return;
    }
    const symbol_queue& outputs = d_blind.outputs();
    d_continues = d_continues && !std::exchange(d_after_frame, false);
    note_locks(outputs, d_position, end, out);
    // Finer steps than a symbol, for a signal that gives two items in one.
    const int items = d_detector.items_a_symbol();
    const double early = 0.5 - 0.5 / items;
    const auto place = [&](double time) {
        const std::int64_t symbol = d_blind.symbol_at(time - early);
        const bool second_half = early > 0 && time > d_blind.time_of(symbol) + early;
        return (symbol - d_position) * items + int(second_half);
    };
    place_marks((end - d_position) * items, place, out);
    d_detector.deliver(outputs, d_position, end, out);
    d_position = end;
}

void symbol_outlet::put(const found_frame& frame, const frame_layout* layout, output_items& out) {
    if (!frame.follows) {
        pass(symbol_at(frame.when.start), out);
    }
    d_position = symbol_at(frame.when.end);
    d_continues = frame.follows;
    d_after_frame = true;
    note_locks(frame.symbols, 0, frame.symbols.end(), out);

    const bool is_packet = layout != nullptr && frame.whole;
    output_items items{out.wants_bits || is_packet, out.wants_unequalized};
    d_detector.deliver(frame.symbols, 0, frame.symbols.end(), items);
    const auto place = [&frame](double time) {
        return std::llround((time - frame.when.start) / frame.period());
    };
    place_marks(items.values.size(), place, out);
    if (is_packet) {
        out.events.push_back({out.values.size(), output_items::change::frame});
        out.packets.push_back(frame.as_packet(*layout, items));
    }
    out.append(items);
}

void symbol_outlet::finish(std::size_t first_item, output_items& out) {
    for (; out.values.size() > first_item && !d_marks.empty(); d_marks.pop_front()) {
        out.events.push_back({out.values.size() - 1, output_items::change::mark});
    }
}

} // namespace gr::correntropy::dsp
