// SPDX-License-Identifier: GPL-3.0-or-later
// The parameters that several rules share, and how omitted ones are derived.
#pragma once

#include "dsp/core/checks.h"
#include "dsp/rules/declare/rule_definition.h"

#include <algorithm>
#include <cmath>
#include <string>

namespace gr::correntropy::dsp {

inline constexpr double root_two_pi = 2.5066282746310002;

inline parameter real_parameter(const std::string& name, const std::string& meaning,
                                const std::string& if_empty, double least, double most) {
    return {name, meaning, parameter::kind::real, least, most, {}, if_empty};
}

inline parameter count_parameter(const std::string& name, const std::string& meaning,
                                 const std::string& if_empty, int least, int most) {
    return {name, meaning, parameter::kind::integer, double(least), double(most), {}, if_empty};
}

/// The first choice is the default.
inline parameter choice_parameter(const std::string& name, const std::string& meaning,
                                  const std::vector<std::string>& choices) {
    return {name, meaning, parameter::kind::choice, 0, 0, choices, '"' + choices.front() + '"'};
}

inline parameter step_size_parameter(const std::string& meaning, const std::string& if_empty) {
    return real_parameter("step_size", meaning, if_empty, 0, 1e300);
}

inline parameter kernel_width_parameter(const std::string& meaning, const std::string& if_empty) {
    return real_parameter("kernel_width", meaning, if_empty, 1e-12, 1e12);
}

/// A step of `share` / E|X|^2 removes that share of one symbol's error. Increments that reach
/// the taps up to `lag` symbols late add up, so the share is capped to keep them stable.
inline double stable_share(double share, const situation& where, int lag = 0) {
    // The input's strongest mode over its power: an equalizer's input is nearly white, while an
    // adaptive filter's can be a single tone.
    const double strongest = where.equalizing() ? std::min(2 * where.sps, where.taps) : where.taps;
    return std::min(share, where.taps / (strongest * (where.update_every + lag)));
}

/// The fixed step that goes with stable_share().
inline double step_for(double share, const situation& where, int lag = 0) {
    return stable_share(share, where, lag) / (where.taps * where.power);
}

/// A supervised rule's share: `alone` in an adaptive filter, and more in an equalizer, which has
/// to settle within a preamble.
inline double supervised_share(double alone, const situation& where) {
    return where.equalizing() ? 10 * alone : alone;
}

/// Wide enough to see an error as large as the signal.
inline double supervised_width(const situation& where) {
    return where.equalizing() ? std::sqrt(where.power) : 5;
}

inline parameter supervised_width_parameter(const std::string& meaning) {
    return kernel_width_parameter(meaning, "sqrt(power); in adaptive_filter, 5");
}

inline parameter normalised_step_parameter() {
    return step_size_parameter("The share of each error that is removed; stable below 2.",
                               "0.1; in adaptive_filter, 0.002 L within 0.01 to 0.2");
}

inline rule complete_normalised(const rule& given, const situation& where) {
    const double share = where.equalizing() ? 0.1 : std::clamp(0.002 * where.taps, 0.01, 0.2);
    return given.with_default("step_size", stable_share(share, where));
}

inline parameter forgetting_parameter() {
    return real_parameter("forgetting",
                          "The weight of a sample against the next one; 1 forgets nothing.",
                          "1 - 0.01 / L", 0.5, 1);
}

inline rule complete_least_squares(const rule& given, const situation& where) {
    constexpr int most_taps = 512;
    if (where.taps > most_taps) {
        const char* const filter_taps = where.references > 1 ? "num_taps * references" : "num_taps";
        refuse(where.equalizing() ? "num_taps + feedback_taps" : filter_taps, " must be at most ",
               most_taps, " with the rule ", given.name(), ", got ", where.taps);
    }
    return given.with_default("forgetting", 1 - 1 / (100.0 * where.taps));
}

/// SCIP's and CIP's step over the factor that multiplies their sum of kernels.
inline double potential_scale(double points, double width) {
    return points * width * width * width * root_two_pi;
}

inline parameter potential_step_parameter() {
    return step_size_parameter("mu.",
                               "0.005 on 4-PAM with 11 taps, and scaled to act alike elsewhere");
}

inline parameter potential_width_parameter() {
    return kernel_width_parameter("s, on the constellation's scale.", "0.3 of the point spacing");
}

/// On 4-PAM with 11 taps this gives the paper's width of 0.6 and step of 0.005.
inline rule complete_potential(const rule& given, const situation& where, int lag) {
    const rule sized = given.with_default("kernel_width", 0.3 * where.spacing);
    const double scale = potential_scale(where.points, sized.number("kernel_width"));
    return sized.with_default("step_size", scale * step_for(0.127, where, lag));
}

} // namespace gr::correntropy::dsp
