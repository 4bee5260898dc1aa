// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/growing.h"
#include "dsp/paths/gain_regression.h"
#include "dsp/paths/path_search.h"
#include "dsp/paths/symbol_beliefs.h"

namespace gr::correntropy::dsp {

/// A window of samples, and the paths' gains that best make it from what is thought of the symbols.
///
/// A detected symbol counts with its mean and variance, as in expectation maximisation. One that
/// has not been seen is noise, and so is an impulse.
class path_window {
public:
    /// Beliefs are read this far beyond the window.
    static constexpr int margin = path_search::reach;

    /// A straight line through a small error, against the symbols' index.
    struct drift {
        double middle = 0;
        double slope = 0;
        double precision = 0; // of the slope
    };

    explicit path_window(link_samples& samples);

    void load_symbols(symbol_range window, const symbol_beliefs& beliefs);
    void load_samples(const path_profile& link);
    /// Makes the normal equations.
    void sum_up(const path_profile& link);
    /// Solves them, and finds the residual.
    void solve(const path_profile& link);
    /// Weights the samples by that residual. Returns the energy of the impulses that it has newly
    /// found, in units of the noise.
    float weigh(const path_profile& link);

    // What the residual shows.
    /// The phase, in radians.
    drift phase_drift();
    /// The lateness, in symbols. `steps` gets that of each path.
    drift delay_drift(const path_profile& link, std::vector<float>& steps);
    cfloat dc_error(const path_profile& link);
    std::optional<path> new_path();

    symbol_range range() const { return d_range; }
    const segment_sums& sums() const { return d_sums; }
    const path_gains& gains() const { return d_gains; }
    const std::vector<path_pulse>& pulses() const { return d_pulses; }
    view<cfloat> samples() const { return d_y.all(); }
    view<cfloat> gain_of(std::size_t path) const { return d_courses[path].all(); }
    /// The inverse of each sample's noise density, with its impulse and the gains' errors.
    view<float> precisions() const { return d_precisions.all(); }
    bool hit(int sample) const { return d_impulses[sample] > 0; }
    /// The residual's power, leaving out impulses, over what the profile's noise would give.
    float excess() const { return d_excess; }
    /// The last phase_drift(), or one with no doubt.
    const drift& turn() const { return d_turn; }
    /// How many symbols are known or detected.
    float informed_symbols() const { return float(d_informed); }
    int knot_near(symbol_index k) const {
        return std::clamp(int(k - d_range.first + d_sums.length / 2) / d_sums.length, 0,
                          d_sums.segments);
    }
    /// The product of the responses at two knots, and the energy of one.
    cfloat likeness(int knot, int other) const;
    float level_at(int knot) const { return likeness(knot, knot).real(); }

private:
    int size() const { return d_range.size() * d_rows; }
    void respond(const path_pulse& pulse, span<cfloat> out);
    void find_interference(const path_profile& link);
    drift drift_along(view<cfloat> direction) const;

    const array_ops<cfloat>& d_ops = array_ops<cfloat>::current();
    const array_ops<float>& d_real_ops = array_ops<float>::current();
    link_samples& d_samples;
    int d_rows;
    path_search d_search;

    symbol_range d_range;
    // With zeros between the symbols, from the margin on
    growing<cfloat> d_means;
    growing<float> d_powers, d_variances, d_unseen;
    // For each sample
    growing<cfloat> d_y, d_weighted, d_model, d_residual, d_roots, d_work, d_slope;
    growing<float> d_interference, d_impulses, d_weights, d_precisions, d_scratch;
    std::vector<growing<cfloat>> d_responses, d_courses; // for each path
    float d_excess = 1;
    int d_informed = 0;
    drift d_turn{0, 0, HUGE_VAL};

    std::vector<path_pulse> d_pulses;
    signal d_overlap;
    buffer<cfloat> d_taps;
    buffer<float> d_real_taps;
    segment_sums d_sums;
    path_gains d_gains;
};

} // namespace gr::correntropy::dsp
