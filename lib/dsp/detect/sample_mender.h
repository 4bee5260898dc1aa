// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detect/impulse_locator.h"
#include "dsp/model/symbol_block.h"

namespace gr::correntropy::dsp {

/// Brings stored input into rows, and replaces each sample that is erased or hit by what its
/// neighbours predict.
template <class T>
class sample_mender {
public:
    /// Symbols at the end of the rows that are not yet mended.
    static constexpr int unsettled = 20;

    sample_mender(const link_setup<T>& setup, int length);

    /// Forgets the rows and what the link has shown.
    void start();
    /// Moves the rows on by a block, so that they end at symbol `end`. Returns the impulses found.
    int advance(const sample_store<T>& input, symbol_index end, const link_model<T>& model);

    /// The share of samples with clear impulses lately, or 0 if that is negligible.
    float rate() const { return d_rate < impulsive_rate ? 0 : d_rate; }
    const input_rows<T>& rows() const { return d_rows; }
    /// For each mended sample, the variance of its error; 0 for the others.
    const input_rows<float>& doubts() const { return d_doubts; }

private:
    static constexpr float impulsive_rate = 1.5e-3F;
    static constexpr int examined = block_symbols + unsettled - sequence_plan<T>::surprise_reach;

    float greatest_power(const channel_model<T>& channel, int row) const;
    void load(const sample_store<T>& input, symbol_index end, const link_model<T>& model);
    int first_examined() const { return d_length - unsettled - block_symbols; }

    const link_setup<T>& d_setup;
    int d_length;
    bool d_primed = false;
    input_rows<T> d_rows;
    input_rows<float> d_doubts;
    impulse_locator<T> d_locator;
    std::vector<typename impulse_locator<T>::suspect> d_suspects;
    float d_rate = 0; // of clear impulses, for each sample
};

} // namespace gr::correntropy::dsp
