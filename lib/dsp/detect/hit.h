// SPDX-License-Identifier: GPL-3.0-or-later
// Impulses, singly and in the groups that are fitted together.
#pragma once

#include "dsp/detect/trial_ops.h"

#include <algorithm>
#include <array>

namespace gr::correntropy::dsp {

/// An input sample that an impulse hit.
template <class T>
struct hit {
    int row = 0;
    int at = 0;           // symbols into the block
    T removed{};          // what has been taken off the sample so far
    bool blanked = false; // found by its size in the input
    bool erased = false;  // the sample's value is lost
    bool solved = false;
    bool final = false;
    float confidence = 0;

    bool same_sample(const hit& other) const { return at == other.at && row == other.row; }
};

/// Impulses close enough to disturb each other's fit, and the outcome of fitting them.
template <class T>
struct hit_group {
    static constexpr int capacity = symbol_trial<T>::max_unknowns;

    std::array<hit<T>, capacity> members{};
    int size = 0;

    std::array<T, capacity> change{}; // to each member's `removed`
    float gain = -1e9F;               // the fall in misfit
    float margin = 0;                 // over the next best symbols
    bool quiet = false;               // nothing is left to explain

    bool has(const hit<T>& one) const {
        return std::any_of(members.begin(), members.begin() + size,
                           [&one](const hit<T>& member) { return member.same_sample(one); });
    }

    hit_group with(const hit<T>& one) const {
        hit_group larger{members, size + 1};
        larger.members[size] = one;
        return larger;
    }
};

} // namespace gr::correntropy::dsp
