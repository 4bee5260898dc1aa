// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/sample.h"

#include <gnuradio/correntropy/packet.h>

#include <algorithm>
#include <vector>

namespace gr::correntropy::dsp {

/// Several times as quick as insert(), which constructs complex values one by one.
template <class Value, class Item>
void append_to(std::vector<Value>& column, const Item* items, std::size_t count) {
    column.resize(column.size() + count);
    std::copy_n(items, count, column.end() - std::ptrdiff_t(count));
}

/// The outputs of a kernel that has no fixed rate, and where its tags are to go.
struct output_items {
    enum class change { locked, unlocked, mark, frame };
    struct event {
        std::size_t item;
        change what;
    };

    bool wants_bits = false;
    bool wants_unequalized = false;

    std::vector<cfloat> values = {};
    std::vector<float> reliability = {};
    std::vector<float> bits = {}; // as many for each value
    std::vector<cfloat> unequalized = {};
    std::vector<event> events = {};   // each kind in order
    std::vector<packet> packets = {}; // one for each `frame` event
    /// With two streams this holds the second's, item for item. The events are for both.
    std::vector<output_items> second = {};

    /// Gives the second stream outputs that say nothing, where it has had none.
    void catch_up_second() {
        for (output_items& other : second) {
            other.wants_bits = wants_bits;
            other.wants_unequalized = wants_unequalized;
            other.values.resize(values.size());
            other.reliability.resize(reliability.size());
            other.bits.resize(bits.size());
            other.unequalized.resize(unequalized.size());
        }
    }

    void reserve(std::size_t items) {
        values.reserve(items);
        reliability.reserve(items);
    }
    /// Without its events.
    void append(const output_items& more) {
        const auto add = [](auto& column, const auto& items, bool wanted) {
            append_to(column, items.data(), wanted ? items.size() : 0);
        };
        add(values, more.values, true);
        add(reliability, more.reliability, true);
        add(bits, more.bits, wants_bits);
        add(unequalized, more.unequalized, wants_unequalized);
    }
    void clear() {
        values.clear();
        reliability.clear();
        bits.clear();
        unequalized.clear();
        events.clear();
        packets.clear();
        catch_up_second();
    }
};

} // namespace gr::correntropy::dsp
