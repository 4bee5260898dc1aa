// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/correntropy/api.h>

#include <cstdint>
#include <string>
#include <vector>

namespace gr::correntropy {

/// An FIR channel, whose tags move with its main path. All methods are safe to call from any
/// thread.
template <class T>
class CORRENTROPY_API isi_channel : virtual public block {
public:
    using sptr = std::shared_ptr<isi_channel>;

    /// \param taps The impulse response, of 1 to 4,096 values.
    /// \param length_tag The key of a tagged stream's packet lengths; empty for none.
    static sptr make(const std::vector<T>& taps, const std::string& length_tag = "packet_len");

    /// Runs without a flowgraph.
    virtual void process(const T* x, std::size_t count, T* y) = 0;
    /// Ends the stream, and returns how many outputs were still to come: delay(), or 0 if it was
    /// empty.
    virtual std::size_t flush(T* y) = 0;

    virtual std::vector<T> taps() const = 0;
    /// The new taps may have any length. delay() stays as it was.
    virtual void set_taps(const std::vector<T>& taps) = 0;
    virtual void reset() = 0;
    /// The index of the strongest of the first taps given.
    virtual int delay() const = 0;
    /// How many input samples were NaN, infinite or absurdly large.
    virtual std::uint64_t erased_samples() const = 0;
};

using isi_channel_ff = isi_channel<float>;
using isi_channel_cc = isi_channel<gr_complex>;

} // namespace gr::correntropy
