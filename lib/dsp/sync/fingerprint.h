// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/oscillator.h"

#include <array>

namespace gr::correntropy::dsp {

/// Statistics of a signal that need no lock, and that tell cheaply whether it is still the same:
/// its level, its echoes, and moments that differ from one constellation to another.
class fingerprint {
public:
    /// `y` is the matched filter's output on the symbol clock.
    explicit fingerprint(const signal& y);

    /// Whether `later` differs from this by more than chance, as a whole or in any part.
    bool differs_from(const fingerprint& later) const;
    void add(const fingerprint& more);

private:
    static constexpr int block = 512; // symbols
    static constexpr int features = 6;
    using reading = std::array<double, features>;

    static reading read(const cfloat* y);

    // Over the blocks
    int d_count = 0;
    reading d_sums{}, d_squares{}, d_least{}, d_most{};
};

} // namespace gr::correntropy::dsp
