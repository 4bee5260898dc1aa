// SPDX-License-Identifier: GPL-3.0-or-later
// The vector work on a frame that no rule has a say in.
#pragma once

#include "dsp/rules/filter/frame.h"

#include <memory>

namespace gr::correntropy::dsp {

/// What a stretch of samples holds.
enum class content { ordinary, silent, mixed };

template <class T>
class frame_ops {
public:
    /// For the instruction set in use.
    static std::unique_ptr<frame_ops> make(frame<T>& data);

    frame_ops() = default;
    frame_ops(const frame_ops&) = delete;
    frame_ops& operator=(const frame_ops&) = delete;
    virtual ~frame_ops() = default;

    /// Copies samples in. They are ordinary if all are usable and none is silent.
    virtual content read(const T* from, int count, planar<T> to) const = 0;
    virtual void write(planar<T> from, int count, T* to) const = 0;
    virtual void write_difference(planar<T> a, planar<T> b, int count, T* to) const = 0;

    /// Writes a segment's output and decisions without adapting.
    virtual void filter(segment run) const = 0;

    virtual float energy(planar<T> values, int count) const = 0;
    virtual float energy_of_difference(planar<T> a, planar<T> b, int count) const = 0;
    /// How many values have a squared magnitude above `limit`, or are NaN.
    virtual int count_above(planar<T> values, int count, float limit) const = 0;
};

} // namespace gr::correntropy::dsp
