// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/excerpt.h"
#include "dsp/simd/array_ops.h"

#include <optional>

namespace gr::correntropy::dsp {

/// Fits the channel from the decisions back to the equalizer's input, at two taps a symbol.
///
/// What the fit leaves over shows how far the timing has moved. That needs no excess bandwidth, and
/// holds no noise from the data.
class channel_fit {
public:
    struct reading {
        double lateness; // of the samples against the first fit, in symbols
        double lateness_variance;
        double frequency; // at which they turn, in cycles a symbol
        bool is_first;    // so there is nothing yet to be late against
    };

    /// The taps, earliest first with what they leave over. Both are `y` over `level`.
    struct fitted {
        signal response;
        signal noise;
        double tap_variance;
        float level;
    };

    /// The response reaches `reach` symbols either side of the main path. Each measurement has
    /// this many `symbols`.
    channel_fit(int reach, int symbols);

    int symbols() const { return d_sent.size() / 2; }

    /// `y` and `sent` have two samples a symbol, and `y` turns by `frequency` cycles a symbol.
    /// None if `sent` does not explain `y`.
    std::optional<reading> measure(const signal& y, const signal& sent, double frequency);

    /// After a measurement.
    fitted model();
    /// What the last measurement left over of `y`, from sample margin() on. Impulses are 0 unless
    /// they are asked for.
    signal leftover(bool with_impulses = false) const;
    int margin() const { return 2 * d_reach; }
    /// The next measurement starts afresh.
    void forget() { d_fits = 0; }
    /// Earliest first, at unit energy a symbol, with the strongest tap real. Empty before any fit.
    const signal& response() const { return d_response; }

private:
    void predict(const buffer<cfloat>& taps, buffer<cfloat>& out) const;
    void align(const cfloat* y);
    void find_residual();
    float improve_taps(float share, float last_slope);
    void fit_afresh(const cfloat* y);
    void take_out_lateness(reading& found);
    void publish();

    const array_ops<cfloat>& d_ops = array_ops<cfloat>::current();
    int d_reach;
    float d_level = 1; // of y, over that of the model
    int d_length;
    int d_count = 0; // samples whose whole response is known
    int d_fits = 0;
    buffer<cfloat> d_taps, d_gradient, d_step, d_sent, d_model, d_residual, d_impulses, d_work;
    buffer<float> d_zeroed;
    signal d_back; // turns and scales y onto the model
    signal d_aligned;
    signal d_response;
};

/// The Es/N0 in dB at which the best linear equalizer for `response` shows this MER.
double snr_behind(double mer_db, const signal& response);

} // namespace gr::correntropy::dsp
