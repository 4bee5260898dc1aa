// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/link_model.h"

namespace gr::correntropy::dsp {

/// Symbols that share one set of taps, and the pace of every decision.
inline constexpr int block_symbols = 64;

/// Outputs that are equalized at once: a block, and enough after it to judge the block's last.
inline constexpr int block_outputs = block_symbols + 32;

/// The share of its error that a loop with this time constant, in symbols, corrects in one block.
constexpr float gain_for(double time_constant) { return float(block_symbols / time_constant); }

/// An input sample that was shrunk for its size, or is missing.
template <class T>
struct limited_sample {
    int row;
    int at; // symbols into the block
    T removed;
    bool erased;
};

/// One block's signals, which the tracker's stages work on in turn.
///
/// The carrier and noise are the block's own estimates. They reach the model only if the block
/// proves to hold the signal.
template <class T>
class symbol_block {
public:
    explicit symbol_block(const link_setup<T>& setup)
        : rows(setup.layout.rows, buffer<T>(row_length(setup.layout) + setup.layout.stride)),
          filtered(block_outputs), decisions(block_outputs), distances(block_outputs),
          weights(block_outputs), d_setup(setup), d_margin(setup.layout.stride),
          d_turn(block_outputs + 3 * d_margin), d_output(block_outputs + 3 * d_margin) {}

    static int row_length(const tap_layout& layout) { return block_outputs + layout.columns - 1; }

    /// The outputs. They, and turn(), may be indexed the length of the taps beyond both ends.
    span<T> y() { return d_output.all() + d_margin; }
    view<T> y() const { return d_output.all() + d_margin; }
    /// What takes the carrier off.
    view<T> turn() const { return d_turn.all() + d_margin; }

    /// Makes turn() from `carrier`, and y() from `filtered`.
    void take_carrier_off() {
        d_setup.ops.phasors(float(carrier.frequency * d_margin - carrier.phase),
                            float(-carrier.frequency), d_turn.all(), block_outputs + 2 * d_margin);
        d_setup.ops.multiply(filtered.all(), turn(), y(), block_outputs);
    }

    /// Adds to the outputs ahead of the carrier.
    void correct(view<T> correction) {
        d_setup.ops.combine(1, filtered.all(), 1, correction, filtered.all(), block_outputs);
        d_setup.ops.multiply(filtered.all(), turn(), y(), block_outputs);
    }

    /// Writes `decisions` and `distances`.
    void decide(int count = block_symbols) {
        d_setup.judge.decide(d_setup.symbols.points, y(), count, decisions.all(), distances.all());
    }

    /// Writes `weights`, with a kernel whose squared width is at least `least_width`.
    residual_sums<T> weigh(float least_width = 0, int count = block_symbols) {
        kernel_widths widths = d_setup.symbols.widths(noise);
        widths.weight = std::max(widths.weight, least_width);
        return d_setup.judge.weigh(y(), decisions.all(), {}, count, widths, weights.all());
    }

    input_rows<T> rows; // cleaned; index `past` is the block's first symbol
    std::vector<limited_sample<T>> limited; // among the samples that this block added to the rows
    buffer<T> filtered;
    buffer<T> decisions;
    buffer<float> distances; // squared
    buffer<float> weights;
    dsp::carrier carrier; // its epoch is the block's first symbol
    float noise = 0;

private:
    const link_setup<T>& d_setup;
    int d_margin;
    buffer<T> d_turn;
    buffer<T> d_output;
};

} // namespace gr::correntropy::dsp
