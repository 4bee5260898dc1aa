// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/sample.h"

#include <vector>

namespace gr::correntropy::dsp {

/// The outputs of a kernel that has no fixed rate, and where its tags are to go.
struct output_items {
    enum class change { locked, unlocked, mark };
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
    std::vector<event> events = {}; // each kind in order

    void reserve(std::size_t items) {
        values.reserve(items);
        reliability.reserve(items);
    }
    void clear() {
        values.clear();
        reliability.clear();
        bits.clear();
        unequalized.clear();
        events.clear();
    }
};

} // namespace gr::correntropy::dsp
