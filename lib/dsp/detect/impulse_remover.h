// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detect/detector.h"
#include "dsp/detect/hit_fitter.h"

namespace gr::correntropy::dsp {

/// Finds the impulses in a block of equalized outputs, and subtracts them from outputs and input.
///
/// Samples that were blanked for their size are fitted first. Then each output that is still loud
/// is explained by the best impulse nearby, fitted together with its neighbours.
template <class T>
class impulse_remover final : public detector<T> {
public:
    explicit impulse_remover(const link_setup<T>& setup);

    std::unique_ptr<detector<T>> clone() const override {
        return std::make_unique<impulse_remover>(*this);
    }
    void restart() override;
    bool mid_event() const override;
    bool impulsive() const override;
    detection detect(symbol_block<T>& block, const link_model<T>& model,
                     bool holds_symbols) override;
    void emit(symbol_block<T>& block, bool linear, float* reliability, float* variance) override;

private:
    using group = hit_group<T>;

    bool swamped() const {
        return int(d_hits.size()) > (block_outputs + d_layout.columns) * d_layout.rows * 3 / 10;
    }
    int clean(symbol_block<T>& block, view<T> taps, bool search);
    /// Writes how far each of the block's outputs can be trusted.
    void rate(float* reliability) const;
    void add_variance(const symbol_block<T>& block, const hit<T>& one, bool linear,
                      float* variance) const;
    /// Adds all that was removed back onto the outputs, which gives the linear ones.
    void restore(symbol_block<T>& block) const;
    /// The same for just the output under each unsolved impulse, whose own value is the best guess.
    void restore_unsolved(symbol_block<T>& block) const;
    void advance();

    view<float> misfits() const { return d_misfits.all(); }
    void update_misfits(const symbol_block<T>& block, int first, int last);
    hit<T> hit_under(int row, int output) const;
    group around(const hit<T>& one, int most) const;
    bool negligible(const hit<T>& one, T change) const;
    bool crowded(int centre) const;
    void apply(symbol_block<T>& block, const group& chosen);
    void solve_blanked(symbol_block<T>& block);
    group best_near(const symbol_block<T>& block, int centre);
    void explain_loud(symbol_block<T>& block);
    bool finish(symbol_block<T>& block, hit<T>& one) const;

    const array_ops<T>& d_ops;
    const trial_ops<T>& d_trials = trial_ops<T>::current();
    const symbol_ops<T>& d_judge;
    const alphabet<T>& d_symbols;
    const tap_layout& d_layout;
    hit_fitter<T> d_fitter;
    int d_most_known;   // largest group of blanked samples
    int d_most_guessed; // largest group with a guessed position
    std::vector<hit<T>> d_hits;
    buffer<float> d_misfits;
    buffer<T> d_decisions;
    float d_sharpness = 1;
    float d_evidence = 0; // a fading count of impulses that were beyond doubt
    bool d_active = false;
    int d_until_ranking = 0; // blocks
    int d_budget = 0;
};

} // namespace gr::correntropy::dsp
