// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/symbol_block.h"

namespace gr::correntropy::dsp {

/// Brings stored input into a block's rows: scales it, and shrinks the samples that stand out.
template <class T>
class input_stage {
public:
    explicit input_stage(const link_setup<T>& setup);

    /// For a model that has just been scaled to its input.
    void start(const link_model<T>& model);
    /// Makes the next load() fill the rows afresh.
    void reload() { d_primed = false; }

    /// Moves the rows on to the block at `position`. An `eager` limit would harm a link that has no
    /// impulses.
    void load(const sample_store<T>& input, symbol_index position, const link_model<T>& model,
              bool eager, symbol_block<T>& block);
    /// Follows the level of a block that holds the signal, and hands drifting DC to the model.
    void learn(symbol_block<T>& block, link_model<T>& model);

private:
    float least_peak(const link_model<T>& model) const;

    const link_setup<T>& d_setup;
    buffer<float> d_zeroed;
    bool d_primed = false;
    float d_power = 1;
    float d_peak = 1; // mean of each block's greatest power
    T d_mean{};
};

} // namespace gr::correntropy::dsp
