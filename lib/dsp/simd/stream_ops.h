// SPDX-License-Identifier: GPL-3.0-or-later
// The vector loops that run on every sample of a raw stream. Each touches exactly `count` outputs,
// and may work in place unless it is a filter.
#pragma once

#include "dsp/core/sample.h"

namespace gr::correntropy::dsp::stream_ops {

/// The phasors exp(2 pi j (phase + step k + bend k^2 / 2)).
struct chirp {
    double phase = 0;
    double step = 0;
    double bend = 0;
};

/// out = in times the phasors
void mix(const cfloat* in, int count, const chirp& phasors, cfloat* out);
/// out += amplitude times the phasors
void add_tone(cfloat amplitude, const chirp& phasors, int count, cfloat* out);

/// Copies, with 0 for the unusable samples. Returns how many those are.
int admit(const cfloat* in, int count, cfloat* out);
int admit(const float* in, int count, cfloat* out);

/// out += gain in
void add_scaled(const cfloat* in, int count, cfloat gain, cfloat* out);

/// out = in + share conj(in)
void add_mirror(const cfloat* in, int count, cfloat share, cfloat* out);

/// Deals `pairs` pairs of samples out to two streams.
void deal(const cfloat* in, int pairs, cfloat* first, cfloat* second);

/// out[m] = middle[m] / 2 + sum over j < pairs of taps[j] (sides[m + pairs + j] +
/// sides[m + pairs - 1 - j]). `sides` is read up to a vector past that.
void halfband(const cfloat* middle, const cfloat* sides, const float* taps, int pairs, int count,
              cfloat* out);

/// Filters for each fraction of a sample. Every tap is stored twice, for I and for Q.
struct filter_bank {
    static constexpr int length_unit = 8;

    const float* taps;
    int phases;
    int length; // a multiple of length_unit
};

/// With p = position + k step, out[k] is the filter for p's fraction on the samples from floor(p).
void interpolate(const cfloat* in, const filter_bank& bank, double position, double step, int count,
                 cfloat* out);

} // namespace gr::correntropy::dsp::stream_ops
