// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/views.h"
#include "dsp/model/output_law.h"

#include <vector>

namespace gr::correntropy::dsp {

struct divergence {
    float value;     // 0 if the outputs follow the law, and 1 if the two have nothing in common
    float deviation; // of the value, if they do follow it
};

/// The Cauchy-Schwarz divergence between a histogram of `y` and the law, with its points sent as
/// often as `shares` has them. Outliers are spread too thinly to count.
template <class T>
divergence divergence_from(const output_law<T>& law, const std::vector<float>& shares, view<T> y);

/// Outputs well beyond the outer points. Noise has such tails, and a denser constellation does not.
struct tail_counts {
    float seen = 0;
    float expected = 0;
};

template <class T>
tail_counts count_tails(const output_law<T>& law, const std::vector<float>& shares, view<T> y);

} // namespace gr::correntropy::dsp
