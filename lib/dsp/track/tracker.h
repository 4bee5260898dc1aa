// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detect/detector.h"
#include "dsp/track/carrier_tracker.h"
#include "dsp/track/input_stage.h"
#include "dsp/track/sequence_tracker.h"
#include "dsp/track/tap_stepper.h"
#include "dsp/track/wander.h"

namespace gr::correntropy::dsp {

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
        const int linear = block_outputs + d_setup.layout.lead();
        return d_position + (d_model.sequence ? sequence_detector<T>::future : linear) <=
               input.head();
    }
    /// Of the outputs that step() shows to `inspect`.
    output_law<T> law() const;

    /// Equalizes the next block. `inspect(report, outputs)` sees the outputs that were judged, at
    /// unit power; those written to `out` are on the given constellation's scale.
    template <class Inspect>
    block_report step(const sample_store<T>& input, const tracking_options& options,
                      const output_rows<T>& out, Inspect inspect) {
        if (keeps_sequences(options)) {
            const block_report report = d_sequences->step(input, d_position, options, d_model);
            inspect(report, d_sequences->detector().outputs());
            d_sequences->detector().emit(out);
            d_position += block_symbols;
            return report;
        }
        const block_report report = judge_next(input, options);
        inspect(report, view<T>(d_block.y().first(block_symbols)));
        emit(report, options, out);
        return report;
    }

private:
    bool keeps_sequences(const tracking_options& options);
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
    std::optional<sequence_tracker<T>> d_sequences; // made when first needed
};

} // namespace gr::correntropy::dsp
