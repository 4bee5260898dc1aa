// SPDX-License-Identifier: GPL-3.0-or-later
// The vector loops that try symbols under impulses.
#pragma once

#include "dsp/core/constellation.h"
#include "dsp/core/views.h"

#include <array>
#include <utility>

namespace gr::correntropy::dsp {

/// Trial values, linear in up to four unknown symbols: row r is
/// base[r] + sum of slope[i][r] (s_i - origin[i]).
/// The first `outputs` rows are judged by their distance from the constellation, the rest by size.
template <class T>
struct symbol_trial {
    static constexpr int max_unknowns = 4;
    static constexpr int max_rows = 40;

    int unknowns;
    int outputs;
    int rows;
    std::array<T, max_unknowns> origin;
    T base[max_rows];
    T slope[max_unknowns][max_rows];
};

/// The most choices of symbols in one trial; a power of two.
inline constexpr int most_choices = 4096;

struct trial_result {
    int best;     // index of the best choice of symbols
    float cost;   // its misfit
    float margin; // how much more the runner-up costs
};

/// Counts are rounded up to whole vectors when writing; sums are exact.
template <class T>
class trial_ops {
public:
    /// The loops for the current instruction set.
    static const trial_ops& current();

    virtual ~trial_ops() = default;

    /// Roughly log2(1 + sharpness * squared distance to the constellation), for each output.
    virtual void misfit(const constellation<T>& points, view<T> y, int count, float sharpness,
                        span<float> costs) const = 0;
    /// Tries `count` choices of the unknown symbols, choice n being choices[i][n], for least
    /// misfit. Rows judged by size count `size_weight` as much.
    virtual trial_result best_symbols(const constellation<T>& points, const symbol_trial<T>& trial,
                                      const view<T>* choices, int count, float sharpness,
                                      float size_weight) const = 0;
};

} // namespace gr::correntropy::dsp
