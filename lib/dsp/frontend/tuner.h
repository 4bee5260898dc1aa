// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/halfband.h"
#include "dsp/frontend/iq_balance.h"
#include "dsp/frontend/spark_remover.h"

namespace gr::correntropy::dsp {

/// All that happens ahead of the baseband: spark removal, IQ balance, and for a wide input, mixing
/// and decimation to between 4 and 8 samples a symbol.
///
/// It works on whole chunks, counted from the start of the stream, so buffer sizes do not matter.
template <class T>
class tuner {
public:
    /// `sps` input samples a nominal symbol.
    tuner(double sps, double centre);

    baseband& output() { return d_output; }
    /// Samples that take() accepts before the next chunk is complete.
    int room() const { return int(d_chunk.size()) - d_filled; }
    /// Takes up to room() samples. True if they completed a chunk.
    bool take(const T* in, int count);
    /// Puts out all that is held.
    void finish();

    void set_centre(double centre);
    void set_blanking(bool blanking) { d_wants_blanking = blanking; }
    std::uint64_t erased_samples() const { return d_erased + d_early.erased_samples(); }
    /// Goes on from what `earlier` learned of the sparks.
    void inherit(const tuner& earlier);
    /// The most by which the output lags the input, in nominal symbols.
    double latency() const;

private:
    void blank(const T* in, int count, bool wanted);
    void convert(const T* in, int count);
    void decimate(int count);
    void blank_late(int count, bool wanted);
    void halve_and_store(int count);

    double d_sps;
    std::vector<halfband> d_stages;
    baseband d_output;
    spark_remover<T> d_early;
    std::optional<spark_remover<cfloat>> d_late; // ahead of the last of several stages
    iq_balance d_balance;
    oscillator d_mixer;

    std::vector<T> d_chunk;
    signal d_work;
    int d_filled = 0;
    bool d_wants_blanking = true;
    std::int64_t d_decimated = 0; // that reached the last stage
    std::int64_t d_converted = 0;
    std::uint64_t d_erased = 0;
};

} // namespace gr::correntropy::dsp
