// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detect/doubt_filter.h"
#include "dsp/detect/sample_mender.h"
#include "dsp/detect/sequence_search.h"

namespace gr::correntropy::dsp {

/// Detects a stream's symbols under a model's plan for sequences, a block at a time.
///
/// For each block: load(), then search() through a block's worth of symbols, in parts between which
/// the carrier may be corrected, then take().
template <class T>
class sequence_detector {
public:
    /// Symbols by which the search runs ahead of the block.
    static constexpr int lag = 24;
    /// Symbols of input that are held before the block's first, and needed from that on.
    static constexpr int past = 16;
    static constexpr int future =
        block_symbols + lag + row_filter<T>::most_columns + sample_mender<T>::unsettled;

    /// Sums over searched targets, in units of the noise, with the likeliest symbols so far.
    struct search_sums {
        float target_power;
        float error_power;
        float pull; // the phase error times target_power
        bool silent;
    };

    sequence_detector(const link_setup<T>& setup, int width);

    void start();
    /// For the block at `position`. Returns the impulses found.
    int load(const sample_store<T>& input, symbol_index position, const link_model<T>& model);
    /// Takes the carrier off the next `count` targets with `turn`, and searches them. `ratios` gets
    /// the likelihood of each against that with Gaussian symbols.
    search_sums search(view<T> turn, int count, span<float> ratios);
    void take();

    const sample_mender<T>& input() const { return d_mender; }
    const found_symbol<T>* found() const { return d_found.data(); }
    /// What a decision-feedback equalizer would put out with the search's decisions. Unlike the
    /// search's own values, these scatter like points in the plan's feedback_noise().
    view<T> outputs() const { return d_outputs.all(); }
    /// The mean error power of what emit() writes.
    float noise() const { return d_noise; }
    /// Writes the block's outputs, on the given constellation's scale.
    void emit(const output_rows<T>& out) const;

private:
    /// A mended sample whose error reaches the targets.
    struct doubted_sample {
        int row;
        int at;    // in the mender's rows
        int first; // the targets that it reaches, counted like that
        int last;
    };

    void find_doubted();
    T without_doubts(T target, T turn);

    const link_setup<T>& d_setup;
    sample_mender<T> d_mender;
    sequence_search<T> d_search;
    std::shared_ptr<const sequence_plan<T>> d_plan;
    doubt_filter<T> d_filter;
    std::vector<doubted_sample> d_coming, d_filtered;
    bool d_row_changed = false;
    int d_silence = 0;   // targets in the silent parts just searched
    buffer<T> d_targets; // with the carrier on
    buffer<T> d_row;
    int d_length = 0; // of the row
    int d_next = 0;   // target
    std::array<found_symbol<T>, block_symbols> d_found{};
    buffer<T> d_outputs;
    float d_noise = 1;
};

} // namespace gr::correntropy::dsp
