// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detect/sequence_detector.h"
#include "dsp/model/channel_sums.h"
#include "dsp/track/block_report.h"
#include "dsp/track/phase_filters.h"

namespace gr::correntropy::dsp {

/// The tracker's work for a model with a plan for sequences. Its linear outputs may have no open
/// eye, so the carrier and the channel are followed with the detector's decisions.
template <class T>
class sequence_tracker {
public:
    /// Of the support that the search finds. It may lose the right sequence for some tens of
    /// symbols, which must not end a lock.
    static constexpr float support_share = 0.25F;

    /// One that is `hasty` has a narrow beam and a short memory, for a model that is still rough.
    sequence_tracker(const link_setup<T>& setup, bool hasty);

    void start(const link_model<T>& model, symbol_index position);
    /// Detects the block at `position`, and keeps the model up to date.
    block_report step(const sample_store<T>& input, symbol_index position,
                      const tracking_options& options, link_model<T>& model);

    const sequence_detector<T>& detector() const { return d_detector; }
    /// What took the carrier off the last block.
    view<T> turn() const { return d_turn.all(); }

private:
    static constexpr int reach = channel_model<T>::reach;
    static constexpr int lag = sequence_detector<T>::lag;

    int search(const sample_store<T>& input, symbol_index position, link_model<T>& model);
    void learn(link_model<T>& model);

    const link_setup<T>& d_setup;
    bool d_hasty;
    float d_discount; // on each likelihood, for what a wrong signal would show
    bool d_primed = false;
    sequence_detector<T> d_detector;
    phase_filters d_phase;
    channel_sums<T> d_sums;
    int d_interval = 0; // symbols from one plan to the next
    int d_plans = 0;

    // From the block's first symbol to the search's last
    buffer<T> d_turn;
    buffer<float> d_ratios;
    buffer<T> d_sent; // decisions with the carrier on, from twice `reach` before the block
    buffer<float> d_support;
};

} // namespace gr::correntropy::dsp
