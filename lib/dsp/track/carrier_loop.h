// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/track/noise_level.h"

#include <optional>

namespace gr::correntropy::dsp {

/// A second-order, decision-directed loop that corrects the very block that shows the error.
template <class T>
class carrier_loop {
public:
    explicit carrier_loop(const link_setup<T>& setup) : d_setup(setup) {}

    void start(const carrier& fitted, symbol_index position) {
        d_anchor = position < fitted.epoch ? std::optional(fitted) : std::nullopt;
    }

    /// The carrier at the block that starts at `position`.
    carrier predict(carrier last, symbol_index position) {
        // A preamble before the fitted window may have led the loop astray.
        if (d_anchor && position + block_symbols / 2 > d_anchor->epoch) {
            last = *std::exchange(d_anchor, std::nullopt);
        }
        const double phase = is_complex<T> ? std::remainder(last.phase_at(position), 2 * M_PI) : 0;
        return {position, phase, last.frequency};
    }

    /// Corrects the block's carrier, and takes it off the outputs.
    void follow(symbol_block<T>& block) const {
        block.take_carrier_off();
        if constexpr (is_complex<T>) {
            block.decide();
            rescale_noise(d_setup.ops, block);
            const residual_sums<T> sums = block.weigh(kernel_widening * d_setup.symbols.widths(block.noise).weight);
            const float error = -sums.along.imag() / (sums.symbol_power + prior_symbols);
            block.carrier.phase += phase_gain * error;
            block.carrier.frequency += frequency_gain * error / block_symbols;
            block.take_carrier_off();
        }
    }

private:
    static constexpr float phase_gain = gain_for(320.0 / 3);
    static constexpr float frequency_gain = gain_for(320);
    /// A phase error must not make the outer points look like impulses.
    static constexpr float kernel_widening = 3;

    const link_setup<T>& d_setup;
    std::optional<carrier> d_anchor; // as fitted, until the tracker has got that far
};

} // namespace gr::correntropy::dsp
