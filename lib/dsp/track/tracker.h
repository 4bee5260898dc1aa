// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detect/detector.h"
#include "dsp/model/data_checks.h"
#include "dsp/track/carrier_tracker.h"
#include "dsp/track/input_stage.h"
#include "dsp/track/tap_stepper.h"
#include "dsp/track/wander.h"

namespace gr::correntropy::dsp {

struct tracking_options {
    float least_support; // blocks below it teach nothing
    bool adapt;          // otherwise only the carrier is followed
    bool remove_impulses;
};

/// Each output's evidence that the signal is there, against one rival explanation.
struct support {
    view<float> each;
    float total;
};

/// Its views last until the next block.
struct block_report {
    support over_noise;
    support over_spin; // against the same outputs with the carrier lost
    float evidence;    // as residual_sums has it
    content holds;
    bool taught;  // it held the signal, so the model learned from it
    bool slipped; // the phase jumped, perhaps to another rotation
    int impulses;
    float efficiency = 0; // of its decisions, against known symbols
};

/// Equalizes block after block with a model, and keeps the model up to date while the blocks hold
/// the signal.
template <class T>
class tracker {
public:
    explicit tracker(const link_setup<T>& setup);

    void start(const hypothesis<T>& found, symbol_index position);

    const link_model<T>& model() const { return d_model; }
    /// The first symbol of the next block.
    symbol_index position() const { return d_position; }
    bool has_input(const sample_store<T>& input) const {
        return d_position + block_outputs + d_setup.layout.lead() <= input.head();
    }

    /// Equalizes the next block. `inspect(report, outputs)` sees the outputs that were judged, at
    /// unit power; those written to `out` are on the given constellation's scale.
    template <class Inspect>
    block_report step(const sample_store<T>& input, const tracking_options& options,
                      const output_rows<T>& out, Inspect inspect) {
        const block_report report = judge_next(input, options);
        inspect(report, view<T>(d_block.y().first(block_symbols)));
        emit(report, options, out);
        return report;
    }

private:
    block_report judge_next(const sample_store<T>& input, const tracking_options& options);
    void equalize(const sample_store<T>& input);
    bool measure_wander(wander<T>& kind, view<T> against);
    void follow_wander();
    residual_sums<T> compare_with_own_noise();
    block_report weigh_evidence(const residual_sums<T>& sums);
    void learn(const block_report& block, const residual_sums<T>& sums, bool adapting);
    void adapt(const residual_sums<T>& sums);
    void emit(const block_report& block, const tracking_options& options,
              const output_rows<T>& out);

    const link_setup<T>& d_setup;
    link_model<T> d_model;
    symbol_index d_position = 0;
    symbol_index d_fitted_first = 0;
    symbol_index d_fitted_end = 0;
    symbol_block<T> d_block;
    buffer<T> d_errors;
    buffer<T> d_scratch;
    buffer<float> d_over_noise, d_over_spin, d_unused, d_ratios;

    input_stage<T> d_input;
    carrier_tracker<T> d_carrier;
    wander<T> d_baseline_wander;
    wander<T> d_gain_wander; // and that of the phase
    detector_handle<T> d_detector;
    tap_stepper<T> d_stepper;
};

} // namespace gr::correntropy::dsp
