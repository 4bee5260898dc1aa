// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/noise/ringing.h"

#include <gnuradio/correntropy/noise_models.h>
#include <gnuradio/random.h>

#include <cstdint>

namespace gr::correntropy::dsp {

/// The scheduler-free kernel of `impulsive_noise`. Each model is Gaussian noise whose deviation
/// is drawn for each sample, and some add sparks to that.
template <class T>
class noise_kernel {
public:
    noise_kernel(const noise_model& model, std::uint64_t seed);

    void process(const T* input, std::size_t count, T* output);

    const noise_model& model() const { return d_model; }
    void set_model(const noise_model& model);
    void reset();
    std::uint64_t erased_samples() const { return d_erased; }

private:
    template <class Deviation>
    void add(const T* input, std::size_t count, T* output, Deviation deviation);
    void add_random_sparks(std::size_t count, T* output);
    void add_mains_sparks(std::size_t count, T* output);
    template <class Age>
    void add_sparks(std::size_t count, T* output, Age age_of_spark);

    noise_model d_model;
    T d_mean{};
    std::uint64_t d_seed;
    xoroshiro128p_prng d_random;
    xoroshiro128p_prng d_spark_random; // apart, so that neither depends on the buffer sizes
    ringing<T> d_ringing;
    double d_since_due = 0; // samples since the mains' last spark was due
    double d_lateness = -1; // of that spark, while it is still to come
    int d_burst_left = 0;
    std::uint64_t d_erased = 0;
};

} // namespace gr::correntropy::dsp
