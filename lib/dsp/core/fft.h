// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/aligned_vector.h"
#include "dsp/core/sample.h"

#include <mutex>

struct fftwf_plan_s;

namespace gr::correntropy::dsp {

/// The lock that every user of FFTW's planner in the process takes. The program supplies it.
std::mutex& fft_planner_mutex();

/// An unscaled transform between two buffers of its own. Unlike GNU Radio's, whose plans are
/// chosen by timing, it gives the same bits in every run.
class fft {
public:
    explicit fft(int size);

    cfloat* samples() { return d_samples.data(); }
    /// With room for one more bin.
    cfloat* spectrum() { return d_spectrum.data(); }

    void forward();
    void inverse();

private:
    aligned_vector<cfloat> d_samples;
    aligned_vector<cfloat> d_spectrum;
    /// Shared by all transforms of this size.
    fftwf_plan_s* d_forward = nullptr;
    fftwf_plan_s* d_inverse = nullptr;
};

} // namespace gr::correntropy::dsp
