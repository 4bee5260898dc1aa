// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/sequence_plan.h"

namespace gr::correntropy::dsp {

/// Finds the samples that their neighbours do not predict. That needs no decisions: a null is a
/// band where only an impulse has any power.
///
/// An impulse surprises the samples round it too, so each is judged with the other suspects given
/// up.
template <class T>
class impulse_locator {
public:
    /// More than this in one stretch are no impulses, but a gap or another signal.
    static constexpr int most_suspects = 20;

    struct suspect {
        int row;
        int at;
        bool certain;
        T change{};         // that takes it to what the others predict
        float variance = 1; // of that prediction
    };

    /// For stretches of `length` symbols.
    impulse_locator(const array_ops<T>& ops, int rows, int length);

    /// Adds to the `suspects`, in the stretch from index `first` of the rows, and fills in their
    /// changes. `odds` is the logarithm of those against an impulse in any one sample.
    void locate(const sequence_plan<T>& plan, const input_rows<T>& rows, int first, float odds,
                std::vector<suspect>& suspects);
    /// Forgets how well the plans have predicted.
    void start() { d_spread = 1; }

private:
    int index_of(const suspect& one) const { return one.row * d_length + one.at; }
    suspect at_index(int index) const { return {index / d_length, index % d_length, false}; }

    void give_up(const suspect& one, int place);
    void give_up_all(const std::vector<suspect>& suspects, int spared = -1);
    int score();
    void reconsider(std::vector<suspect>& suspects, float odds);
    void find_changes(std::vector<suspect>& suspects) const;

    const array_ops<T>& d_ops;
    const sequence_plan<T>* d_plan = nullptr;
    int d_rows;
    int d_length;
    int d_size; // of each of the following, which hold one row after another
    buffer<T> d_surprises;
    // With some samples given up
    buffer<T> d_left;
    std::vector<float> d_precisions;
    std::vector<float> d_scores; // the log-likelihood that giving up one more would gain
    buffer<T> d_directions;      // in which each of those samples could move the surprises
    float d_spread = 1;          // of the surprises, over what the plan expects
};

} // namespace gr::correntropy::dsp
