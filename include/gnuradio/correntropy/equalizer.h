// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/correntropy/rule_block.h>

#include <cstdint>
#include <string>
#include <vector>

namespace gr::correntropy {

/// Runs one rule as written, from a unit centre tap: `sps` samples in, one soft symbol out.
template <class T>
class CORRENTROPY_API equalizer : virtual public block, public rule_block<T> {
public:
    using sptr = std::shared_ptr<equalizer>;

    /// \param constellation The points, used as given.
    /// \param rule A blind rule, or a supervised one to be trained or decision-directed.
    /// \param num_taps Forward taps, one a sample.
    /// \param sps Input samples a symbol.
    /// \param update_every The taps are held for this many symbols, which is faster.
    /// \param feedback_taps Taps on past decisions.
    /// \param training Known symbols.
    /// \param training_tag Marks the sample where the first training symbol's main path arrives.
    /// \param adapt_after_training If false, the taps move only during training.
    /// \param length_tag The key of a tagged stream's packet lengths; empty for none.
    static sptr make(const std::vector<gr_complex>& constellation,
                     const correntropy::rule& rule = scip(), int num_taps = 11, int sps = 1,
                     int update_every = 1, int feedback_taps = 0,
                     const std::vector<T>& training = {}, const std::string& training_tag = "",
                     bool adapt_after_training = true,
                     const std::string& length_tag = "packet_len");

    /// Runs without a flowgraph, and returns how many symbols were written. `y` needs room for
    /// count / sps of them, rounded up. `training_starts` are indices into `x`.
    virtual std::size_t process(const T* x, std::size_t count, T* y,
                                const std::vector<std::int64_t>& training_starts) = 0;
    /// Ends the stream, and returns how many symbols it still held: at most delay() + 1. The taps
    /// stay for the next stream.
    virtual std::size_t flush(T* y) = 0;

    /// Input samples a symbol.
    virtual int decimation() const = 0;

    /// feedback()[j] multiplies the decision of j + 1 symbols ago, and is added to the output.
    virtual std::vector<T> feedback() const = 0;
    virtual void set_feedback(const std::vector<T>& taps) = 0;
};

using equalizer_ff = equalizer<float>;
using equalizer_cc = equalizer<gr_complex>;

} // namespace gr::correntropy
