// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/aligned_vector.h"
#include "dsp/frontend/baseband.h"

#include <functional>

namespace gr::correntropy::dsp {

/// Tunes, filters and samples the baseband at any instants, with no delay.
class resampler {
public:
    /// The root-raised-cosine filter.
    static resampler matched(const baseband& input, double rolloff);
    /// Keeps all that the tuner does, for four samples a symbol.
    static resampler wide(const baseband& input);

    /// The input that an output needs on either side, in nominal symbols.
    double reach() const { return (d_length / 2.0 + 1) / d_input->sps(); }
    const baseband& input() const { return *d_input; }
    /// The gain at this distance from the carrier.
    float response(double frequency) const;

    void sample(const tuning& tuned, double start, double step, int count, cfloat* out);
    excerpt sample(const tuning& tuned, interval when, double step);

private:
    resampler(const baseband& input, double half_span, const std::function<double(double)>& pulse);

    const baseband* d_input;
    int d_phases;
    int d_length;
    aligned_vector<float> d_taps;
    signal d_tuned;
};

} // namespace gr::correntropy::dsp
