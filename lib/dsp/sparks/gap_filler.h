// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/hermitian.h"
#include "dsp/sparks/background.h"

namespace gr::correntropy::dsp {

/// Estimates what was added to a run of samples, with no shape to go by.
template <class T>
class gap_filler {
public:
    static constexpr int longest = 48;

    /// For samples that may be wrong by anything.
    void fit_erased(const background<T>& model, view<T> errors, int count, float level);
    /// For samples that were hit, each by as much as the errors show.
    void fit_hit(const background<T>& model, view<T> errors, int count, float level);
    /// For samples of which nothing can be saved. `signal` is the power that is lost with each.
    void blank(view<T> samples, int count, float signal);

    /// What is to be taken off each sample, followed by zeros.
    view<T> excess() const { return d_excess.all(); }
    /// The energy by which that is expected to be wrong.
    float doubt() const { return d_doubt; }

private:
    void solve(const background<T>& model, int count, float level);

    buffer<T> d_blame{longest};
    buffer<T> d_excess{longest + max_lanes};
    float d_doubt = 0;
    std::vector<double> d_priors;
    std::vector<wide<T>> d_solution;
    hermitian<wide<T>> d_precision;
};

} // namespace gr::correntropy::dsp
