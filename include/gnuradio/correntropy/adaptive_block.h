// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/correntropy/api.h>

#include <cstdint>
#include <vector>

namespace gr::correntropy {

/// The controls that every adaptive block has. All are safe to call from any thread.
///
/// The `cmd` message port takes a dict with any of `freeze`, `reset`, `taps`, `status_interval`
/// and the block's own settings. The `status` port publishes a dict of the readings below.
template <class T>
class CORRENTROPY_API adaptive_block {
public:
    using sample_type = T;

    virtual ~adaptive_block() = default;

    /// In impulse-response order, with no conjugate: y = convolve(x, taps).
    virtual std::vector<T> taps() const = 0;
    virtual void set_taps(const std::vector<T>& taps) = 0;

    /// While frozen the block filters but does not adapt.
    virtual void freeze(bool frozen) = 0;
    virtual bool frozen() const = 0;

    /// Forgets all that was learned. Settings stay.
    virtual void reset() = 0;

    /// Fixed latency in output items.
    virtual int delay() const = 0;

    /// Modulation error ratio in dB, with impulses left out.
    virtual double mer() const = 0;
    virtual bool locked() const = 0;

    /// How many input samples were NaN, infinite or absurdly large.
    virtual std::uint64_t erased_samples() const = 0;

    /// How many times the block had to start adapting afresh.
    virtual std::uint64_t restarts() const = 0;

    /// Output items between `status` messages; 0 turns them off.
    virtual void set_status_interval(std::int64_t items) = 0;
    virtual std::int64_t status_interval() const = 0;
};

} // namespace gr::correntropy
