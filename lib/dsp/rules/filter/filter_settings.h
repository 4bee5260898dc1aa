// SPDX-License-Identifier: GPL-3.0-or-later
// What an equalizer or adaptive filter is asked to be, and the checks on it.
#pragma once

#include "dsp/core/constellation.h"

#include <gnuradio/correntropy/rules.h>

#include <optional>
#include <vector>

namespace gr::correntropy::dsp {

inline constexpr int max_equalizer_taps = 4096;
inline constexpr int max_filter_taps = 16384;
inline constexpr int max_references = 8;
inline constexpr int max_sps = 64;

template <class T>
struct filter_settings {
    /// An equalizer's. An adaptive filter has none, and is given its desired signal.
    std::optional<constellation<T>> points;
    int num_taps = 1;
    int sps = 1;
    int update_every = 1;
    int feedback_taps = 0;
    std::vector<T> training = {};
    bool adapt_after_training = true;
    /// An adaptive filter's inputs, each with `num_taps` taps.
    int references = 1;

    int forward_taps() const { return num_taps * references; }
    /// How far the window moves along the input for each output.
    int stride() const { return sps * references; }

    /// These throw std::invalid_argument for what can't be run.
    const filter_settings& checked() const;
    /// The rule with its omitted parameters derived.
    rule complete(const rule& chosen) const;
    /// The rule that stands in for a blind one during training, to be run at every symbol.
    rule trainer() const;
};

} // namespace gr::correntropy::dsp
