// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/sample.h"

#include <gnuradio/correntropy/noise_models.h>
#include <gnuradio/random.h>

#include <cstdint>

namespace gr::correntropy::dsp {

/// The scheduler-free kernel of `impulsive_noise`. Each model is Gaussian noise whose deviation
/// is drawn anew for each sample.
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

    noise_model d_model;
    T d_mean{};
    std::uint64_t d_seed;
    xoroshiro128p_prng d_random;
    std::uint64_t d_erased = 0;
};

} // namespace gr::correntropy::dsp
