// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/linear_prediction.h"
#include "dsp/core/sample_store.h"

namespace gr::correntropy::dsp {

/// Tells the pulses of voiced speech from impulses.
///
/// An impulse is added to the signal, so the samples after it carry on as if it had not been. A
/// pitch pulse drives the signal: it rings with the signal's own spectrum, and it comes again.
template <class T>
class pitch_pulses {
public:
    /// How far back a pulse is looked for: 70 Hz at 48,000 samples a second.
    static constexpr int longest_period = 704;

    /// For frames of `frame` samples, each of which has one more stored after it.
    pitch_pulses(const array_ops<T>& ops, int frame);

    /// Looks at the frame that starts at `first`, with this DC.
    void load(const sample_store<T>& input, symbol_index first, T mean);
    /// Whether the frame's sample `k` belongs to a pitch pulse.
    bool holds(int k) const;

private:
    static constexpr int order = 10;

    float as_impulse(int at) const;
    bool recurs(int at) const;

    const array_ops<T>& d_ops;
    int d_frame;
    buffer<T> d_samples; // from longest_period before the frame
    buffer<T> d_errors;  // of prediction, laid out the same
    buffer<T> d_taps;    // of its filter, oldest first
    buffer<float> d_erased;
};

} // namespace gr::correntropy::dsp
