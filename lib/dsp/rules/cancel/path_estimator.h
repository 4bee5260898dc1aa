// SPDX-License-Identifier: GPL-3.0-or-later
// What the canceller asks of its Kalman filter, whose state is the path's taps.
#pragma once

#include "dsp/rules/filter/frame.h"

#include <vector>

namespace gr::correntropy::dsp {

struct canceller_shape {
    int references;
    /// Of each reference.
    int taps;
    /// The samples between updates, a power of two.
    int block;

    int partitions() const { return (taps + block - 1) / block; }
};

/// One reference signal and the path from it.
template <class T>
struct reference_path {
    explicit reference_path(canceller_shape shape)
        : samples(shape.block, shape.block), taps(shape.partitions() * shape.block) {}

    /// The block, with the one before it at negative indices.
    sliding_buffer<T> samples;
    /// In impulse-response order, with zeros up to a whole partition.
    buffer<T> taps;
    /// Taken off before learning, as the centre is taken off the errors.
    T mean{};
    T block_mean{};
    /// Gives the reference the power 1 at which it began.
    float scale = 1;
};

/// One block's errors, and how far the taps are in doubt. An estimator works in units in which
/// each reference and the error began with power 1, so it has no scale of its own.
template <class T>
struct observation {
    /// Free of impulses and of their centre.
    view<T> errors;
    double error_power;
    /// Turns those units back into the desired signal's.
    float error_unit;
    /// The factor by which drift has multiplied the taps' variance since the last block.
    double growth;
    /// The most that the power gain of the path, and of the taps' error, can be.
    double path_gain;
    double error_gain;
};

/// What one block showed.
struct innovation {
    /// The correlation coefficient of the errors with the trend's output.
    double correlation = 0;
    /// The part of the errors' power that the filter puts down to its own taps.
    double residual_power = 0;
};

/// The share of the trend that one block replaces. The trend is the running sum of the steps, each
/// scaled to unit length.
inline constexpr float trend_rate = 1.0F / 32;

template <class T>
class path_estimator {
public:
    path_estimator() = default;
    path_estimator(const path_estimator&) = delete;
    path_estimator& operator=(const path_estimator&) = delete;
    virtual ~path_estimator() = default;

    /// Takes the taps as they stand for its prior mean, with a variance of 1 in all.
    virtual void start() = 0;
    /// Called when the references hold a whole block.
    virtual void take_block() {}
    /// Moves the taps.
    virtual innovation learn(const observation<T>& seen) = 0;
    /// Writes the next block's output from the taps past the first partition, if there are any.
    virtual void predict_tail(span<T> /*output*/) {}
};

} // namespace gr::correntropy::dsp
