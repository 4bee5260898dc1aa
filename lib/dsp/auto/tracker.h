// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/auto/history.h"
#include "dsp/auto/impulse_remover.h"
#include "dsp/auto/tap_stepper.h"
#include "dsp/auto/wander.h"

#include <optional>

namespace gr::correntropy::dsp {

/// Equalizes block after block with a model, and keeps the model up to date while the eye is open.
template <class T>
class tracker {
public:
    struct settings {
        float least_eye; // blocks below it teach nothing
        bool adapt;      // otherwise only the carrier is followed
        bool remove_impulses;
    };

    struct report {
        float eye;
        bool idle; // see idling()
        int impulses;
    };

    tracker(const array_ops<T>& ops, const alphabet<T>& symbols, const tap_layout& layout);

    void start(const model<T>& fitted, symbol_index position);

    const model<T>& current() const { return d_model; }
    /// The first symbol of the next block.
    symbol_index position() const { return d_position; }
    bool has_input(const history<T>& input) const {
        return d_position + block_outputs + d_layout.lead() <= input.head();
    }

    /// Writes block_symbols outputs, on the given constellation's scale, and their reliability.
    report step(const history<T>& input, const settings& now, T* out, float* reliability);

private:
    struct carrier_at {
        symbol_index epoch;
        double phase;
        double frequency;
    };
    void load(const history<T>& input, int first, int count);
    void predict_carrier();
    void turn_outputs();
    void decide(int count = block_symbols);
    residual_sums<T> weigh(float least_width = 0, int count = block_symbols);
    bool measure_wander(wander<T>& kind, planar<T> against);
    void follow_wander();
    void rescale_noise();
    void follow_carrier();
    void adapt(const residual_sums<T>& sums);

    void follow_input_level();

    void limit_outputs(float* reliability);

    planar<T> y() const { return d_output.view() + d_margin; }
    planar<T> turn() const { return d_turn.view() + d_margin; }

    const array_ops<T>& d_ops;
    const alphabet<T>& d_symbols;
    tap_layout d_layout;
    int d_margin;
    int d_row_length;
    impulse_remover<T> d_remover;
    wander<T> d_baseline;
    wander<T> d_flutter; // of phase and gain
    tap_stepper<T> d_stepper;
    model<T> d_model;
    symbol_index d_position = 0;
    bool d_primed = false;
    std::optional<carrier_at> d_anchor; // as fitted, until the tracker has got that far

    float d_input_power = 1; // of the cleaned, scaled input
    float d_input_peak = 1;  // mean of each block's greatest power
    T d_input_mean{};

    std::vector<planar_buffer<T>> d_rows; // cleaned input
    planar_buffer<T> d_filtered, d_turn, d_output, d_decisions, d_errors;

    planar_buffer<float> d_distances, d_weights, d_zeroed;
};

} // namespace gr::correntropy::dsp
