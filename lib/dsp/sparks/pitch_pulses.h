// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/linear_prediction.h"

namespace gr::correntropy::dsp {

/// Tells the pulses of voiced speech from impulses.
///
/// An impulse is added to the signal, so the samples after it carry on as if it had not been. A
/// pitch pulse drives the signal: it rings for long with the signal's own spectrum, and it comes
/// again.
template <class T>
class pitch_pulses {
public:
    /// How far back a pulse is looked for: 70 Hz at 48,000 samples a second.
    static constexpr int longest_period = 704;

    /// The samples that it reads from a peak on.
    static constexpr int look_ahead = 64;
    static constexpr int recent = 160;

    explicit pitch_pulses(const array_ops<T>& ops);

    /// Whether the first sample of `x`, which has this DC, belongs to a pitch pulse. `cleaned`
    /// holds the same samples from `recent` before it on, without DC and the impulses that are
    /// known.
    bool holds(view<T> x, T mean, view<T> cleaned);

private:
    static constexpr int order = 10;

    bool is_impulse(int at) const;
    void load(view<T> x, T mean, view<T> cleaned);
    float as_impulse(int at) const;
    bool recurs(int at) const;

    const array_ops<T>* d_ops;
    buffer<T> d_samples; // from longest_period before the sample in question
    buffer<T> d_errors;  // of prediction, laid out the same
    buffer<T> d_taps;    // of its filter, oldest first
    buffer<float> d_zeroed;
    float d_share = 0.45F; // of recent peaks that were like pulses
    int d_calls = 0;
};

} // namespace gr::correntropy::dsp
