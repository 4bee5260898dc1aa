// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/correntropy/api.h>
#include <gnuradio/correntropy/radio_link.h>

namespace gr::correntropy {

/// A simulated transmitter and channel: symbols in, raw IQ samples out, with no noise.
///
/// Symbol k peaks k symbol periods after the first sample, and tags move to the nearest sample.
/// All calls are safe from any thread.
class CORRENTROPY_API radio_channel_cc : virtual public block {
public:
    using sptr = std::shared_ptr<radio_channel_cc>;

    /// \param length_tag The key of a tagged stream's packet lengths; empty for none.
    static sptr make(const radio_link& link, const std::string& length_tag = "packet_len");

    /// Runs without a flowgraph, and returns the samples that are ready.
    virtual std::vector<gr_complex> process(const gr_complex* symbols, std::size_t count) = 0;
    /// Ends the stream, and returns the rest.
    virtual std::vector<gr_complex> flush() = 0;
    /// Starts again from the first sample, with the same fading.
    virtual void reset() = 0;

    virtual void set_frequency(double frequency) = 0;
    virtual void set_clock_error(double clock_error) = 0;
    virtual void set_doppler_spread(double doppler_spread) = 0;
    /// How many symbols were NaN, infinite or absurdly large, and were sent as 0.
    virtual std::uint64_t erased_samples() const = 0;
};

} // namespace gr::correntropy
