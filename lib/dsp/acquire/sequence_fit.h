// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/acquire/window_search.h"

namespace gr::correntropy::dsp {

inline constexpr int longest_sequence_window = 4096;

/// Finds, blind, a model that detects sequences in these symbols of the input, if that pays and
/// they clearly are this constellation's.
///
/// A linear equalizer gives a guess of the channel. Then a hasty tracker goes over the window again
/// and again, and its decisions and the channel improve each other. `attempts` counts the blind
/// starts, so that each is new.
template <class T>
std::optional<hypothesis<T>> fit_sequences(const sample_store<T>& input, symbol_index first,
                                           int count, const search_context<T>& context,
                                           unsigned& attempts, fit_tools<T>& tools);

/// The same for the start of these samples, with nothing else known.
template <class T>
std::optional<hypothesis<T>> fit_sequences(const link_setup<T>& setup, const T* samples,
                                           int symbols);

} // namespace gr::correntropy::dsp
