// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/views.h"
#include "dsp/paths/path_profile.h"

namespace gr::correntropy::dsp {

/// Finds the path that best explains what the others leave: orthogonal matching pursuit.
class path_search {
public:
    /// Symbols to each side that a path's pulse can reach.
    static constexpr int reach = path::longest_delay + link_samples::longest_pulse_reach;

    explicit path_search(const link_samples& samples);

    /// The weighted residual's correlation with the symbols is `gradient`, and `information` is its
    /// variance. Both run from the latest lag to the earliest. None if no path is significant.
    std::optional<path> next(view<cfloat> gradient, view<float> information,
                             const std::vector<path_pulse>& present) const;

private:
    struct candidate {
        float delay;
        path_pulse pulse;
        float energy;
    };

    int d_rows;
    std::vector<candidate> d_candidates;
};

} // namespace gr::correntropy::dsp
