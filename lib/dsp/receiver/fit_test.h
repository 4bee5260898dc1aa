// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/symbol_block.h"
#include "dsp/receiver/finding.h"

namespace gr::correntropy::dsp {

/// Tests whether outputs look like this constellation with this noise. Beating noise is not enough
/// for that: most other modulations do so too.
template <class T>
class fit_test {
public:
    explicit fit_test(const link_setup<T>& setup);

    /// For a new model. Past failures still count against it unless its noise is quite another.
    void start(float noise);
    /// Takes a block of data, from a model that shows `evidence` a symbol.
    void add(view<T> y, const output_law<T>& law, float evidence);
    /// Until the next examination.
    void take_as_fitting() { d_found = finding::fits; }
    finding found() const { return d_found; }

private:
    finding examine(const output_law<T>& law, float evidence);
    finding compare_shapes(const output_law<T>& law, const std::vector<float>& shares,
                           float evidence);
    std::vector<float> point_shares(view<T> y, view<T> decisions, float noise) const;
    float used_share(const output_law<T>& law, const std::vector<float>& shares) const;
    bool staggered(view<T> y, view<T> decisions) const;

    const link_setup<T>& d_setup;
    buffer<T> d_outputs;
    int d_count = 0;
    int d_next_look = 0;
    int d_rest = 0;     // blocks until outputs are gathered again
    int d_refusals = 0; // in a row
    finding d_found = finding::undecided;
    float d_past_misfit = 0; // of the last outputs that failed, and their noise
    float d_past_noise = 0;
};

} // namespace gr::correntropy::dsp
