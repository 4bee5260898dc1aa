// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/correntropy/adaptive_block.h>
#include <gnuradio/correntropy/packet.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gr::correntropy {

/// An equalizer that needs no tuning: gain, DC, carrier, blind acquisition, tracking, lock
/// detection and impulse removal. `sps` samples in, one soft symbol out.
///
/// The optional second output is each symbol's reliability, from 0 (erase it) to 1, and the
/// optional third is a vector of its soft bits: log P(1) / P(0), the most significant first. A
/// `locked` tag marks each change of lock. Each frame has a `frame` tag, and leaves as a PDU on the
/// `packets` port.
template <class T>
class CORRENTROPY_API auto_equalizer : virtual public block, public adaptive_block<T> {
public:
    using sptr = std::shared_ptr<auto_equalizer>;

    /// \param constellation The points, in the order of their labels; the output is on their scale.
    /// \param num_taps One a sample.
    /// \param sps Input samples a symbol.
    /// \param remove_impulses If false, the output is the linear filter's, also on a deep null.
    /// \param training Known symbols.
    /// \param training_tag Marks the sample where the first training symbol's main path arrives.
    /// \param adapt_after_training If false, the taps move only during training.
    /// \param length_tag The key of a tagged stream's packet lengths; empty for none.
    /// \param frame A frame's symbols, with NaN for each unknown one; empty for none.
    static sptr make(const std::vector<gr_complex>& constellation, int num_taps = 21, int sps = 1,
                     bool remove_impulses = true, const std::vector<T>& training = {},
                     const std::string& training_tag = "", bool adapt_after_training = true,
                     const std::string& length_tag = "packet_len",
                     const std::vector<gr_complex>& frame = {});

    /// Runs without a flowgraph, and returns how many symbols were written. `y`, and `reliability`
    /// and `bits` unless they are null, need room for count / sps of them, rounded up.
    /// `training_starts` are indices into `x`.
    virtual std::size_t process(const T* x, std::size_t count, T* y, float* reliability,
                                const std::vector<std::int64_t>& training_starts,
                                float* bits = nullptr) = 0;
    /// Ends the stream, and returns how many symbols it still held: at most delay() + 1. The taps
    /// stay for the next stream.
    virtual std::size_t flush(T* y, float* reliability, float* bits = nullptr) = 0;
    /// Those that process() and flush() have found since the last call.
    virtual std::vector<packet> packets() = 0;

    /// Input samples a symbol.
    virtual int decimation() const = 0;
    virtual int bits_per_symbol() const = 0;

    virtual void set_remove_impulses(bool remove) = 0;
    virtual bool remove_impulses() const = 0;

    /// The carrier's offset in cycles a symbol.
    virtual double frequency_offset() const = 0;
    /// The response from the symbols to the input, at one tap a sample, over the 15 symbols each
    /// side of the main path. It is that of the last locked symbols, and empty before any.
    virtual std::vector<T> channel() const = 0;
    /// The share of input samples that impulses hit.
    virtual double impulse_rate() const = 0;
    /// The input symbol from which the output was first locked.
    virtual std::optional<std::int64_t> first_lock() const = 0;
    /// The likely reason why there has been no lock; empty once there has been one.
    virtual std::string diagnosis() const = 0;
};

using auto_equalizer_ff = auto_equalizer<float>;
using auto_equalizer_cc = auto_equalizer<gr_complex>;

} // namespace gr::correntropy
