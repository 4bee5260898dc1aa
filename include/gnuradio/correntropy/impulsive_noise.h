// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/correntropy/noise_models.h>
#include <gnuradio/sync_block.h>

#include <cstdint>

namespace gr::correntropy {

/// Adds noise to its input. A seed always gives the same noise, whatever the buffer sizes.
/// All methods are safe to call from any thread.
template <class T>
class CORRENTROPY_API impulsive_noise : virtual public sync_block {
public:
    using sptr = std::shared_ptr<impulsive_noise>;

    static sptr make(const noise_model& model = bernoulli_gaussian(), std::uint64_t seed = 0);

    /// Runs without a flowgraph.
    virtual void process(const T* x, std::size_t count, T* y) = 0;

    virtual noise_model model() const = 0;
    virtual void set_model(const noise_model& model) = 0;
    /// Starts the seed's noise again.
    virtual void reset() = 0;
    /// How many input samples were NaN, infinite or absurdly large, and were taken as zero.
    virtual std::uint64_t erased_samples() const = 0;
    int delay() const { return 0; }
};

using impulsive_noise_ff = impulsive_noise<float>;
using impulsive_noise_cc = impulsive_noise<gr_complex>;

} // namespace gr::correntropy
