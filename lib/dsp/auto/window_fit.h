// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/auto/alphabet.h"
#include "dsp/auto/carrier_search.h"
#include "dsp/auto/history.h"
#include "dsp/auto/whitener.h"

#include <memory>

namespace gr::correntropy::dsp {

/// A stored window of input, and the steps that fit a model to it by going over it many times.
template <class T>
class window_fit {
public:
    window_fit(const array_ops<T>& ops, const alphabet<T>& symbols, const tap_layout& layout,
               int longest);

    /// Takes gain and DC from the window and zeroes its outliers. False if it is silent.
    bool load(const history<T>& input, symbol_index first, int count);

    /// Starts from another model's taps.
    void start_from(const model<T>& other);
    /// Starts from a single tap on the strongest phase, and perhaps a second at `offset` from it.
    void start_from_centre(int offset = 0, T second = 0);
    /// Returns to an earlier result for this window.
    void resume(const model<T>& earlier);

    /// Lets the next steps move this many taps round the centre; 0 leaves only gain, DC and
    /// carrier.
    void free_taps(int taps);
    /// Constant-modulus steps, then unit output power. Returns the output's kurtosis.
    float open_eye(int steps);
    /// After open_eye(), for real samples: takes gain and DC from the extremes, not the moments,
    /// which is right even if some symbols are much commoner than others.
    void span_extremes();
    /// Finds the carrier blind, and makes first decisions.
    void find_carrier();
    /// Correntropy steps towards the decisions, until the eye stops growing.
    void refine(int steps);
    /// The same towards `count()` known symbols, which also give the carrier.
    void train(const T* known, int steps);

    /// Shifts the taps so that the strongest path comes out with no delay.
    void centre_main_path();
    /// Picks the symmetric rotation that keeps the input's own phase or polarity.
    void keep_input_rotation();
    /// Picks the symmetric rotation whose output is nearest to that of `other`.
    void keep_rotation_of(const model<T>& other);
    /// After open_eye(): whether the window ends in a tone or a short repeating pattern.
    bool ends_periodic();
    /// False if the decisions repeat or leave much of the constellation unused.
    bool carries_data();

    const model<T>& result() const { return d_model; }
    float eye() const { return d_eye; }
    int count() const { return d_count; }
    int moving_taps() const { return d_moving; }
    /// Symbols gone over so far: a measure of work that does not depend on the machine.
    std::int64_t effort() const { return d_effort; }

private:
    int row_length() const { return d_count + d_layout.span - 1 + 2 * d_layout.slack; }
    int row_start() const { return d_layout.slack + d_model.slide; }
    void forget_fit();
    void filter();
    void find_doubt();
    float pull_onto_line(float gain, bool first);
    residual_sums<T> judge(bool decide);
    void correct(const residual_sums<T>& sums);
    void descend(float step);

    void rotate_towards(T wanted);
    void correlate_input(planar<T> with);
    void remodulate();
    int strongest_path();

    const array_ops<T>& d_ops;
    const array_ops<float>& d_real_ops;
    const alphabet<T>& d_symbols;
    tap_layout d_layout;
    std::unique_ptr<carrier_search> d_carrier;
    whitener<T> d_whitener;
    model<T> d_model;

    int d_count = 0;
    int d_moving = 0;
    std::pair<int, int> d_prepared; // the whitener's tap count and slide
    int d_best_phase = 0;
    bool d_has_zeroed = false;
    bool d_deciding = false;
    float d_eye = 0;
    std::int64_t d_effort = 0;

    std::vector<planar_buffer<T>> d_rows;
    std::vector<planar_buffer<float>> d_zeroed;
    planar_buffer<T> d_filtered, d_turn, d_output, d_decisions, d_errors, d_gradient, d_direction;
    planar_buffer<float> d_doubt, d_weights, d_tap_power;
};

} // namespace gr::correntropy::dsp
