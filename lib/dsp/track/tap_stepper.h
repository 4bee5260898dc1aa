// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/symbol_block.h"
#include "dsp/model/whitener.h"

namespace gr::correntropy::dsp {

/// Moves the tracker's taps once a block: a whitened step whose size tunes itself.
template <class T>
class tap_stepper {
public:
    explicit tap_stepper(const link_setup<T>& setup);

    /// Taps that were `pruned` to a channel's significant paths are not drawn to zero again.
    void start(bool pruned);

    /// Learns the input's covariance, and what the block's decisions are worth. Call before step().
    void watch(const symbol_block<T>& block, const residual_sums<T>& sums,
               const link_model<T>& fitted);
    /// `rows` and `errors` are the block's cleaned input and weighted errors.
    void step(const input_rows<T>& rows, view<T> errors, float error_power, link_model<T>& fitted);

    /// Slides the taps by a symbol if one end is cutting off more of the response than the other.
    bool balance(link_model<T>& fitted);

private:
    bool has_moved(const link_model<T>& fitted) const;
    void shrink(float step, link_model<T>& fitted) const;
    float fresh_step() const;
    void collect(const input_rows<T>& rows, symbol_index position, const link_model<T>& fitted);

    const link_setup<T>& d_setup;
    const array_ops<T>& d_ops;
    const tap_layout& d_layout;
    whitener<T> d_whitener;
    buffer<T> d_gradient, d_direction, d_trend;
    bool d_pruned = false;
    float d_step = 0;        // 0 until the first
    float d_efficiency = 0;  // see residual_sums
    int d_skipped = 0;       // blocks since the last step
    int d_until_balance = 0; // blocks
    int d_balance_gap = 0;   // grows while the taps stay where they are
    int d_lag = 0;           // the last one that watch() tried
    int d_coloured = 0;      // blocks until the data counts as white again

    // Unbroken cleaned input, gathered now and then to measure its covariance.
    input_rows<T> d_sample;
    symbol_index d_sample_end = 0;
    int d_sampled = 0; // symbols
    int d_measurements = 0;
    buffer<T> d_measured_taps; // at the last of those
    int d_rest = 0;            // blocks until gathering starts again
};

} // namespace gr::correntropy::dsp
