// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/sliding_buffer.h"
#include "dsp/simd/array_ops.h"

#include <cstdint>
#include <vector>

namespace gr::correntropy::dsp {

/// The scheduler-free kernel of `isi_channel`.
template <class T>
class fir_channel {
public:
    explicit fir_channel(const std::vector<T>& taps);

    void process(const T* x, std::size_t count, T* y);
    /// Writes the next `count` outputs if only silence follows. The stream goes on as before.
    void peek(int count, T* y);
    /// Lets go of the input held. Returns whether there had been any.
    bool end_stream();
    void reset();

    std::vector<T> taps() const;
    void set_taps(const std::vector<T>& taps);
    std::uint64_t erased_samples() const { return d_erased; }

private:
    static constexpr int longest_part = 1024;

    int memory() const { return d_weights.size() - 1; }
    void convolve(view<T> x, int count, T* y);

    const array_ops<T>& d_ops = array_ops<T>::current();
    /// The oldest sample's tap first.
    buffer<T> d_weights{1};
    sliding_buffer<T> d_input{0, longest_part};
    buffer<T> d_output{longest_part};
    bool d_streaming = false;
    std::uint64_t d_erased = 0;
};

} // namespace gr::correntropy::dsp
