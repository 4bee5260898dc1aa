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

/// Where outputs go, each with how far it can be trusted.
template <class T>
struct output_rows {
    T* values;
    float* reliability;
    float* variance; // of the value's error, against symbols of unit power

    output_rows operator+(std::ptrdiff_t offset) const {
        return {values + offset, reliability + offset, variance + offset};
    }
    void copy_from(const output_rows& source, std::ptrdiff_t count) const {
        std::copy_n(source.values, count, values);
        std::copy_n(source.reliability, count, reliability);
        std::copy_n(source.variance, count, variance);
    }
};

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
          filtered(block_outputs), decisions(block_outputs), weights(block_outputs),
          ratios(block_outputs), d_setup(setup), d_margin(setup.layout.stride),
          d_turn(block_outputs + 3 * d_margin), d_output(block_outputs + 3 * d_margin) {}

    static int row_length(const tap_layout& layout) { return block_outputs + layout.columns - 1; }

    /// The outputs. They, and turn(), may be indexed the length of the taps beyond both ends.
    span<T> y() { return d_output.all() + d_margin; }
    view<T> y() const { return d_output.all() + d_margin; }
    /// What takes the carrier off.
    view<T> turn() const { return d_turn.all() + d_margin; }

    span<T> turn() { return d_turn.all() + d_margin; }

    /// Makes all of turn() from `carrier`.
    void turn_steadily() { turn_by(carrier, -d_margin, block_outputs + 2 * d_margin); }
    /// Makes turn() from `first` on, for `count` outputs and perhaps a few more.
    void turn_by(const dsp::carrier& wave, int first, int count) {
        double phase = wave.phase_at(carrier.epoch + first);
        phase -= 2 * M_PI * double(std::int64_t(phase * (0.5 / M_PI)));
        d_setup.ops.phasors(float(-phase), float(-wave.frequency), turn() + first, count);
    }
    /// Makes y() from `filtered`.
    void take_carrier_off(int first = 0, int count = block_outputs) {
        d_setup.ops.multiply(filtered.all() + first, turn() + first, y() + first, count);
    }

    /// Adds to the outputs ahead of the carrier.
    void correct(view<T> correction) {
        d_setup.ops.combine(1, filtered.all(), 1, correction, filtered.all(), block_outputs);
        take_carrier_off();
    }

    output_law<T> law() const { return d_setup.symbols.law(prior, noise); }

    /// Writes `decisions`, `weights` and `ratios`.
    residual_sums<T> compare(const output_law<T>& with, int count = block_symbols, int first = 0) {
        return d_setup.judge.compare(
            with, y() + first, {}, count,
            {decisions.all() + first, weights.all() + first, ratios.all() + first});
    }

    input_rows<T> rows;                     // cleaned; index `past` is the block's first symbol
    std::vector<limited_sample<T>> limited; // among the samples that this block added to the rows
    buffer<T> filtered;
    buffer<T> decisions; // soft
    buffer<float> weights;
    buffer<float> ratios;
    dsp::carrier carrier; // its epoch is the block's first symbol
    float noise = 0;
    shaping prior;

private:
    const link_setup<T>& d_setup;
    int d_margin;
    buffer<T> d_turn;
    buffer<T> d_output;
};

} // namespace gr::correntropy::dsp
