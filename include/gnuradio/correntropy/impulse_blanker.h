// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/correntropy/api.h>

#include <cstdint>
#include <optional>
#include <string>

namespace gr::correntropy {

/// Subtracts sparks by a shape that it learns, and fills in other impulses, at any scale. The rest
/// passes unchanged. All methods are safe to call from any thread.
template <class T>
class CORRENTROPY_API impulse_blanker : virtual public block {
public:
    using sptr = std::shared_ptr<impulse_blanker>;

    /// \param threshold How many times the usual deviation a sample must stand out by. The default
    /// is 5 for real samples and 3.8 for complex ones.
    /// \param length_tag The key of a tagged stream's packet lengths; empty for none.
    static sptr make(std::optional<double> threshold = std::nullopt,
                     const std::string& length_tag = "packet_len");

    /// Runs without a flowgraph.
    virtual void process(const T* x, std::size_t count, T* y) = 0;
    /// Ends the stream, and returns how many samples it still held: delay(), or 0 if it was empty.
    virtual std::size_t flush(T* y) = 0;

    virtual void set_threshold(std::optional<double> threshold) = 0;
    virtual double threshold() const = 0;
    virtual void reset() = 0;
    /// Fixed latency in samples.
    virtual int delay() const = 0;
    /// How many samples were replaced, erased ones included. A spark counts by its main lobe.
    virtual std::uint64_t blanked_samples() const = 0;
    /// How many input samples were NaN, infinite or absurdly large.
    virtual std::uint64_t erased_samples() const = 0;
};

using impulse_blanker_ff = impulse_blanker<float>;
using impulse_blanker_cc = impulse_blanker<gr_complex>;

} // namespace gr::correntropy
