// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/growing.h"
#include "dsp/detect/beam.h"
#include "dsp/simd/array_ops.h"

namespace gr::correntropy::dsp {

/// What a search found of one symbol.
template <class T>
struct found_symbol {
    T point; // the likeliest
    T mean;  // of the points, by their chances
    float variance;
    /// The symbol's own evidence, with its neighbours taken out. A demapper that takes it for a
    /// point in Gaussian noise of this power gives the points the chances that the search did.
    T value;
    float noise;
    T error; // of its target, with the likeliest points, in units of the noise
};

/// Detects symbols through a channel that may change from each to the next, with soft outputs.
///
/// Targets and rows are those of `beam`, with its prior of 1: what the prefilter of a minimum-MSE
/// decision-feedback equalizer gives, or a banded Cholesky factor. The points have unit power.
template <class T>
class sequence_search {
public:
    sequence_search(const constellation<T>& points, int taps, int width = 16);

    /// Drops the symbols in hand. `history` has those before the next, the newest first.
    void start(view<T> history = {});
    /// For the next targets.
    void set_row(view<T> row);
    /// As beam::settings has it.
    void set_outlier(float cost) { d_beam.set_outlier(cost); }
    /// As beam::step().
    float push(const T& target, const T* known = nullptr);

    T newest_error() const { return d_beam.newest_error(); }

    /// Symbols that were pushed and not yet taken.
    int pending() const { return int(d_steps.size()); }
    /// Takes the oldest `count` of them. Those after them serve as evidence, so the last should lie
    /// a row's length or two before the newest, unless the stream ends.
    void take(int count, found_symbol<T>* out);

    /// All of that for a stretch of symbols. Row k starts at k * `row_stride` in `rows`, and has as
    /// many taps as the search. `known` is null, or has NaN for each unknown symbol. Returns the
    /// sum of the logarithms of what push() gave.
    double run(view<T> targets, view<T> rows, int row_stride, const T* known, found_symbol<T>* out);

private:
    struct step {
        T target;
        T known; // or NaN
        int row; // where it starts in d_rows
        int length;
        int first_branch;
    };

    /// What speaks against a symbol's likeliest point.
    struct doubts {
        /// A neighbouring point, which also stands for all that lie beyond it.
        struct rival {
            T apart;
            float odds; // the logarithm of those against it
        };
        std::array<rival, 2 * dimensions<T>> rivals;
        int count;
    };

    void go_back();
    void find_rivals(T point, const std::uint16_t* labels, int count, doubts& doubt);
    void sum_up(int k, const std::uint16_t* labels, int count, float total);
    int lay_out_taps();
    view<T> taps_at(int lag) const { return d_taps_by_lag.all() + lag * d_run; }
    void find_errors(T found_symbol<T>::*symbol, int length);
    void match(int length);
    void soften(int k, found_symbol<T>& symbol) const;
    void drop(int count);

    const array_ops<T>* d_ops = &array_ops<T>::current();
    const constellation<T>* d_points;
    int d_taps;
    beam<T> d_beam;
    std::vector<step> d_steps;
    std::vector<T> d_rows;
    int d_row = 0; // where the present one starts
    std::vector<typename beam<T>::branch> d_branches;

    std::vector<float> d_chances; // by label; 0 between uses
    // For the last d_taps symbols that were taken, and then the pending ones
    std::vector<found_symbol<T>> d_found;
    // For the pending ones
    std::vector<doubts> d_doubts;
    int d_run = 0; // of each lag's taps, which end in a vector of zeros
    growing<T> d_taps_by_lag, d_symbols, d_errors;
    growing<T> d_matched, d_energies; // of each symbol's response, with the errors and with itself
};

} // namespace gr::correntropy::dsp
