// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/auto/hit_fitter.h"

namespace gr::correntropy::dsp {

/// Finds the impulses in a block of equalized outputs, and subtracts them from outputs and input.
///
/// Samples that were blanked for their size are fitted first. Then each output that is still loud
/// is explained by the best impulse nearby, fitted together with its neighbours.
template <class T>
class impulse_remover {
public:
    impulse_remover(const array_ops<T>& ops, const alphabet<T>& symbols, const tap_layout& layout);

    /// Forgets the impulses in hand, for when the input or the taps jump.
    void clear();
    /// Notes that `removed` was already taken off a sample, `at` symbols into the block.
    void add_blanked(int phase, int at, T removed, bool erased);

    /// Whether the link has lately shown many clear impulses.
    bool impulsive() const;
    /// Whether too many samples are hit for the rest to vouch for them.
    bool swamped() const {
        return int(d_hits.size()) > (block_outputs + d_layout.span) * d_layout.sps * 3 / 10;
    }
    /// Returns how many impulses the block had.
    int clean(const block_signals<T>& block, bool search);
    /// False if the last clean() left the outputs as they were.
    bool changed() const { return d_active; }
    /// Writes how far each of the block's outputs can be trusted.
    void rate(float* reliability) const;
    /// Adds all that was removed back onto `block.y`, which gives the linear output.
    void restore(const block_signals<T>& block) const;
    /// The same for just the output under each unsolved impulse, whose own value is the best guess.
    void restore_unsolved(const block_signals<T>& block) const;
    /// Whether an impulse lies so near the block's start that clear() would spoil outputs.
    bool straddles_start() const;
    /// Moves on to the next block.
    void advance();

private:
    using group = hit_group<T>;

    const float* misfits() const { return d_misfits.view().re; }
    void update_misfits(const block_signals<T>& block, int first, int last);
    hit<T> hit_under(int phase, int output) const;
    group around(const hit<T>& one, int most) const;
    bool negligible(const hit<T>& one, T change) const;
    bool crowded(int centre) const;
    void apply(const block_signals<T>& block, const group& chosen);
    void solve_blanked(const block_signals<T>& block);
    group best_near(const block_signals<T>& block, int centre);
    void explain_loud(const block_signals<T>& block);
    bool finish(const block_signals<T>& block, hit<T>& one) const;

    const array_ops<T>& d_ops;
    const alphabet<T>& d_symbols;
    tap_layout d_layout;
    hit_fitter<T> d_fitter;
    int d_most_known;   // largest group of blanked samples
    int d_most_guessed; // largest group with a guessed position
    std::vector<hit<T>> d_hits;
    planar_buffer<float> d_misfits;
    planar_buffer<T> d_decisions;
    float d_sharpness = 1;
    float d_evidence = 0; // a fading count of impulses that were beyond doubt
    bool d_active = false;
    int d_until_ranking = 0; // blocks
    int d_budget = 0;
};

} // namespace gr::correntropy::dsp
