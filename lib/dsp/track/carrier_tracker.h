// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/symbol_block.h"
#include "dsp/track/phase_filters.h"

#include <optional>

namespace gr::correntropy::dsp {

/// Takes the carrier off each block. It measures the phase against soft decisions, as often as the
/// carrier's unsteadiness needs, and corrects the very symbols that showed the error.
template <class T>
class carrier_tracker {
public:
    explicit carrier_tracker(const link_setup<T>& setup);

    /// From a carrier that was fitted to so many `symbols`.
    void start(const link_model<T>& fitted, int symbols, symbol_index position);

    /// Makes the block's carrier, turn() and y(). Returns false if the phase may have slipped.
    bool follow(symbol_block<T>& block, symbol_index position);
    /// Keeps what the last block taught. Otherwise the carrier coasts through it.
    void accept();

private:
    /// Symbols on each side that smooth a noisy phase.
    static constexpr int reach = 16;

    struct knowledge {
        phase_filters filters;
        float slope = 1;   // of the phase detector, for a unit of symbol power
        float scatter = 0; // its noise power, for the same
        int symbols = 0;   // that those two are the mean of
    };

    enum class outcome { usual, unusual, jumped };

    int span_length() const;
    outcome measure(symbol_block<T>& block, int first, int count, knowledge& known) const;
    void smooth(symbol_block<T>& block, float length, bool follows_on);

    const link_setup<T>& d_setup;
    knowledge d_kept;
    knowledge d_trial;
    std::optional<knowledge> d_anchor; // as fitted, until the tracker has got that far
    symbol_index d_anchor_position = 0;

    buffer<T>
        d_products; // output times conjugate decision, carrier on, from `reach` before the block
    buffer<T> d_window;
    buffer<T> d_smoothed;
    symbol_index d_smoothed_end = -1;
};

} // namespace gr::correntropy::dsp
