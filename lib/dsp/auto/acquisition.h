// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/auto/window_fit.h"

#include <array>

namespace gr::correntropy::dsp {

/// Decides which stored windows to fit, from which starts, and whether to believe the result.
///
/// Its work is rationed by the symbol, so noise can't overrun a live stream, and nothing depends
/// on the clock or on buffer sizes.
template <class T>
class acquisition {
public:
    acquisition(const array_ops<T>& ops, window_fit<T>& fit, const alphabet<T>& symbols,
                const tap_layout& layout);

    /// Dense constellations need more symbols to open their eye.
    static int longest_window(const alphabet<T>& symbols) {
        return symbols.points.spacing() < 0.25F ? 8192 : 4096;
    }

    /// What is known when a search runs.
    struct situation {
        symbol_index onset;       // the input last changed here
        const model<T>* previous; // taps worth trying first, if any
        bool continuing;          // `previous` was in use a moment ago: keep its delay and rotation
        float eye_to_beat;        // of the model in use; 0 for none
        bool locked;              // then only look for something much better, and rarely
        bool carrier_only;        // the taps are frozen
    };

    /// Call once a block. The result lasts until the next call.
    const finding<T>* search(const history<T>& input, const situation& now);

    /// Starts the ladder of window lengths again from its foot.
    void restart();

private:
    static constexpr int rungs = 6;
    static constexpr int first_review_gap = 2; // blocks; it doubles with each review of a lock

    /// Effort that may be spent. It starts full, and may go into as much debt as it holds.
    class purse {
    public:
        explicit purse(std::int64_t size) : d_size(size), d_held(size) {}
        void earn(std::int64_t effort) { d_held = std::min(d_held + effort, d_size); }
        void spend(std::int64_t effort) { d_held = std::max(d_held - effort, -d_size); }
        void top_up(std::int64_t least) { d_held = std::max(d_held, least); }
        float fullness() const { return float(d_held) / float(d_size); }

    private:
        std::int64_t d_size;
        std::int64_t d_held;
    };

    bool try_quickly(const history<T>& input, symbol_index end, int window, const situation& now);
    bool long_enough(int window) const;
    void try_at_length(const history<T>& input, symbol_index end, const situation& now);
    void try_known_taps(const situation& now);
    void try_decisions(const situation& now, float least_eye);
    void try_blind();
    void refine_taps();
    void consider();
    bool looks_like_symbols(float kurtosis, float sigmas) const;
    float margin() const;
    int next_window(symbol_index available, bool locked);
    const finding<T>* conclude(const situation& now);

    const array_ops<T>& d_ops;
    const alphabet<T>& d_symbols;
    tap_layout d_layout;
    window_fit<T>& d_fit;
    finding<T> d_best;

    float d_plain_eye = 0;
    float d_best_margin = 0;
    int d_best_taps = 0;
    bool d_periodic = false;  // the input was, a block ago
    symbol_index d_onset = 0; // windows start no earlier
    purse d_long_purse;
    purse d_quick_purse;
    std::int64_t d_blocks = 0;
    std::array<std::int64_t, rungs> d_last_tried{};
    std::int64_t d_review_gap = first_review_gap;
    unsigned d_blind_attempts = 0;
};

} // namespace gr::correntropy::dsp
