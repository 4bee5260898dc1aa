// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detect/detector.h"
#include "dsp/track/carrier_loop.h"
#include "dsp/track/input_stage.h"
#include "dsp/track/tap_stepper.h"
#include "dsp/track/wander.h"

namespace gr::correntropy::dsp {

struct tracking_options {
    float least_score; // blocks below it teach nothing
    bool adapt;        // otherwise only the carrier is followed
    bool remove_impulses;
};

struct block_report {
    float score;
    bool idle; // see idling()
    int impulses;
};

/// Equalizes block after block with a model, and keeps the model up to date while the blocks hold
/// the signal.
template <class T>
class tracker {
public:
    explicit tracker(const link_setup<T>& setup);

    void start(const link_model<T>& fitted, symbol_index position);

    const link_model<T>& model() const { return d_model; }
    /// The first symbol of the next block.
    symbol_index position() const { return d_position; }
    bool has_input(const sample_store<T>& input) const {
        return d_position + block_outputs + d_setup.layout.lead() <= input.head();
    }

    /// Writes block_symbols outputs, on the given constellation's scale, and their reliability.
    block_report step(const sample_store<T>& input, const tracking_options& options, T* out,
                      float* reliability);

private:
    struct verdict : block_report {
        residual_sums<T> sums;
    };

    void equalize(const sample_store<T>& input);
    bool measure_wander(wander<T>& kind, view<T> against);
    void follow_wander();
    verdict detect(float least_score);
    void learn(const verdict& block, const tracking_options& options);
    void adapt(const residual_sums<T>& sums);
    void slide_taps();

    const link_setup<T>& d_setup;
    link_model<T> d_model;
    symbol_index d_position = 0;
    symbol_block<T> d_block;
    buffer<T> d_errors;
    buffer<T> d_scratch;

    input_stage<T> d_input;
    carrier_loop<T> d_carrier;
    wander<T> d_baseline_wander;
    wander<T> d_gain_wander; // and that of the phase
    detector_handle<T> d_detector;
    tap_stepper<T> d_stepper;
};

} // namespace gr::correntropy::dsp
