// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detect/hit.h"
#include "dsp/model/alphabet.h"
#include "dsp/model/symbol_block.h"

#include <vector>

namespace gr::correntropy::dsp {

/// Finds the amplitudes of impulses whose places are given.
///
/// An impulse adds a scaled copy of the taps to the outputs. Guessing the symbol under the
/// strongest tap fixes the scale, and only the right guess puts the neighbours back on the
/// constellation. Misfit is counted in bits of log2(1 + |error|^2 / 4 noise), of which a quiet
/// output has about 0.3.
template <class T>
class hit_fitter {
public:
    static constexpr int strong_taps = 8;

    /// What a unit impulse on one row adds to successive outputs.
    struct response {
        buffer<T> values;
        std::vector<int> strongest;          // indices; the first strong_count() are in order
        std::array<T, strong_taps> ratios{}; // to the strongest: first of -peak, then of the others
        float peak = 0;
        float spread = 0; // the other strong taps' energy over the strongest's
    };

    explicit hit_fitter(const link_setup<T>& setup);

    /// Call once a block before the rest. `rank` finds the strongest taps afresh.
    void prepare(const symbol_block<T>& block, view<T> taps, bool rank);
    /// Whether the channel spreads symbols enough, against the noise, for guesses to be judged.
    bool can_rebuild() const { return d_can_rebuild; }
    /// The largest group whose symbols have at most `choices` combinations.
    int largest_group(int choices) const;

    const response& response_to(const hit<T>& one) const { return d_responses[one.row]; }
    int strong_count() const { return d_strong_count; }
    int first_output(const hit<T>& one) const { return one.at - d_layout.future; }
    /// The output that the impulse disturbs most.
    int anchor(const hit<T>& one) const {
        return first_output(one) + response_to(one).strongest[0];
    }

    /// Fills in the group's outcome, given each output's present misfit. Returns the work done.
    int fit(const symbol_block<T>& block, view<float> misfits, hit_group<T>& group) const;
    /// Takes `change` more off the sample, in the input and in the outputs.
    void subtract(symbol_block<T>& block, hit<T>& one, T change) const;
    /// Adds what `amplitude` in the sample does to the outputs.
    void add_to_outputs(symbol_block<T>& block, const hit<T>& one, T amplitude) const;

private:
    static constexpr int capacity = hit_group<T>::capacity;

    float gather(const symbol_block<T>& block, view<float> misfits, const hit_group<T>& group,
                 symbol_trial<T>& trial) const;
    static bool eliminate(symbol_trial<T>& trial);
    float gather_lone(const symbol_block<T>& block, view<float> misfits, const hit<T>& one,
                      symbol_trial<T>& trial) const;

    const array_ops<T>& d_ops;
    const trial_ops<T>& d_trials = trial_ops<T>::current();
    const alphabet<T>& d_symbols;
    const tap_layout& d_layout;
    int d_strong_count;
    std::array<buffer<T>, capacity> d_choices; // every combination of symbols
    std::vector<response> d_responses;
    buffer<T> d_turn;   // of the carrier along a response
    float d_spread = 0; // the greatest of any row, when they were ranked
    bool d_can_rebuild = false;
};

} // namespace gr::correntropy::dsp
