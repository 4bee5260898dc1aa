// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/level.h"
#include "dsp/core/sample_store.h"
#include "dsp/frontend/pitch_pulses.h"

#include <array>
#include <optional>

namespace gr::correntropy::dsp {

/// The scheduler-free impulse_blanker.
///
/// A sample is an impulse if it is far above the signal's level, or far from what its two
/// neighbours predict; the prediction replaces it. Both limits come from the loudest of the frames
/// before, at and after it, which is what spares the edges of bursts.
template <class T>
class blanker {
public:
    static constexpr int frame = 128;
    static constexpr int delay = 2 * frame;

    explicit blanker(std::optional<double> threshold);

    void process(const T* in, std::size_t count, T* out);
    /// Writes the `delay` outputs that are still to come if the stream ends here.
    void peek(T* out) const { blanker(*this).finish(out); }
    /// Ends the stream, and returns how many outputs it still held.
    std::size_t flush(T* out);

    void set_threshold(std::optional<double> threshold);
    double threshold() const { return d_threshold; }
    void reset();
    std::uint64_t blanked_samples() const { return d_blanked; }
    std::uint64_t erased_samples() const { return d_erased; }

private:
    /// A frame's level, and its correlation at lags of one and two samples.
    struct frame_statistics : level<T> {
        T lag1{};
        T lag2{};
    };

    void begin_stream();
    void finish(T* out);
    frame_statistics measure(symbol_index first);
    void repair(symbol_index first);

    const array_ops<T>& d_ops;
    double d_threshold = 0;
    std::optional<sample_store<T>> d_input;
    std::array<frame_statistics, 3> d_frames; // before, at and after the frame being repaired
    symbol_index d_end = 0;                   // of the stream
    std::vector<T> d_output;
    buffer<T> d_centred, d_residual, d_predictor;
    buffer<float> d_zeroed;
    pitch_pulses<T> d_speech;
    std::uint64_t d_blanked = 0;
    std::uint64_t d_erased = 0;
};

} // namespace gr::correntropy::dsp
