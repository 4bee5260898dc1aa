// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/rules/filter/frame.h"

#include <optional>

namespace gr::correntropy::dsp {

/// Where a rule's kernel stands now; empty where the rule has no such thing.
template <class T>
struct kernel_reading {
    std::optional<T> centre;
    std::optional<double> width;
};

/// Why the taps are not to learn from a segment.
enum class rest_cause {
    /// The block is frozen, or its desired samples were erased.
    no_target,
    erased_input,
    /// The input is silent.
    gap,
};

/// One rule running on a frame, compiled for one instruction set. Called once a segment.
template <class T>
class adapter {
public:
    adapter() = default;
    adapter(const adapter&) = delete;
    adapter& operator=(const adapter&) = delete;
    virtual ~adapter() = default;

    /// Writes the segment's output and moves the taps. Segments follow on until pause().
    virtual void adapt(segment run) = 0;
    /// An adapter with a filter of its own is also given the segments in which the taps rest.
    virtual bool filters_at_rest() const { return false; }
    virtual void rest(segment /*run*/, rest_cause /*cause*/) {}
    /// Says that frame::weights was written from outside. Follows pause().
    virtual void taps_were_set() {}
    /// Ends a run of segments before symbol `next`, leaving frame::weights up to date.
    virtual void pause(int next) = 0;
    /// Brings a copy of frame::weights to the taps that symbol `next` will meet.
    virtual void catch_up(span<T> /*weights*/, int /*next*/) const {}
    /// Called before the frame's buffers slide on.
    virtual void end_frame() {}
    /// Forgets what was learned, apart from the taps. Follows pause().
    virtual void forget() = 0;
    virtual kernel_reading<T> reading() const = 0;
};

} // namespace gr::correntropy::dsp
