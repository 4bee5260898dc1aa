// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/acquire/window_search.h"

#include <array>

namespace gr::correntropy::dsp {

/// Decides which stored windows to search, and when.
///
/// Its work is rationed by the symbol, so noise can't overrun a live stream, and nothing depends
/// on the clock or on buffer sizes.
template <class T>
class acquisition {
public:
    acquisition(const link_setup<T>& setup, fit_tools<T>& tools);

    static constexpr int longest_window = 8192;

    /// Call once a block.
    std::optional<hypothesis<T>> search(const sample_store<T>& input,
                                        const search_context<T>& context);

    /// The same for a model that detects sequences, which takes far more work and is tried seldom.
    std::optional<hypothesis<T>> search_sequences(const sample_store<T>& input,
                                                  const search_context<T>& context);

    /// Starts again from the shortest of the long windows.
    void restart();

private:
    static constexpr int window_sizes = 6;
    static constexpr int first_review_gap = 2; // blocks; it doubles with each review of a lock

    std::optional<hypothesis<T>> search_short(const sample_store<T>& input, symbol_index end,
                                              const search_context<T>& context);
    std::optional<hypothesis<T>> search_long(const sample_store<T>& input, symbol_index end,
                                             const search_context<T>& context);
    void try_simple_starts(const sample_store<T>& input, const window<T>& stretch,
                           const search_context<T>& context, window_search<T>& fits,
                           std::optional<window<T>>& whole);
    void note_onset(symbol_index onset);
    bool long_enough(int symbols) const;
    int next_window(symbol_index available, bool locked);

    const link_setup<T>& d_setup;
    fit_tools<T>& d_tools;

    bool d_periodic = false;  // the input was, a block ago
    symbol_index d_onset = 0; // windows start no earlier
    int d_least_window = 0;   // of the long ones; shorter ones have been tried on this signal
    work_budget d_long_budget;
    work_budget d_short_budget;
    std::int64_t d_blocks = 0;
    std::array<std::int64_t, window_sizes> d_last_tried{};
    std::int64_t d_review_gap = first_review_gap;
    unsigned d_blind_attempts = 0;

    work_budget d_sequence_budget;
    symbol_index d_sequence_onset = 0;
    symbol_index d_sequences_tried = 0; // the end of the last window
    float d_sequence_noise = 0;         // of the lock at that time
    unsigned d_sequence_attempts = 0;
};

} // namespace gr::correntropy::dsp
