// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/auto/window_fit.h"

#include <array>

namespace gr::correntropy::dsp {

/// A model that acquisition offers to the tracker.
template <class T>
struct finding {
    model<T> fitted;
    float eye = 0;        // less what fitting gains on its own window
    bool certain = false; // no impostor could have shown this eye
};

/// Decides which stored windows to fit, from which starts, and whether to believe the result.
///
/// Its work is rationed by the symbol, so noise can't overrun a live stream, and nothing depends
/// on the clock or on buffer sizes.
template <class T>
class acquisition {
public:
    acquisition(const array_ops<T>& ops, const alphabet<T>& symbols, const tap_layout& layout);

    int longest_window() const { return d_longest; }

    /// What is known when a search runs.
    struct situation {
        symbol_index onset;       // windows start no earlier
        const model<T>* previous; // taps worth trying first, if any
        bool continuing;          // `previous` was in use a moment ago: keep its delay and rotation
        float eye_to_beat;        // of the model in use; 0 for none
        bool locked;              // then only look for something much better, and rarely
        bool carrier_only;        // the taps are frozen
    };

    /// Call once a block. The result lasts until the next call.
    const finding<T>* search(const history<T>& input, const situation& now);

    /// Fits to `count` known symbols from `first` on. Null if they are not there.
    const finding<T>* train(const history<T>& input, symbol_index first, const T* known, int count,
                            const model<T>* previous);

    /// Starts the ladder of window lengths again from its foot.
    void restart();

private:
    static constexpr int rungs = 6;

    void try_known_taps(const situation& now);
    void try_blind();
    void refine_taps();
    void consider(bool blind);
    bool looks_like_symbols(float kurtosis, float sigmas) const;
    float margin() const;
    int next_window(symbol_index available, bool locked);
    const finding<T>* conclude(const situation& now);

    const array_ops<T>& d_ops;
    const alphabet<T>& d_symbols;
    tap_layout d_layout;
    int d_longest;
    window_fit<T> d_fit;
    finding<T> d_best;

    float d_plain_eye = 0;
    std::int64_t d_allowance;
    std::int64_t d_blocks = 0;
    std::array<std::int64_t, rungs> d_last_tried{};
    std::int64_t d_review_gap = 0;
    unsigned d_blind_attempts = 0;
};

} // namespace gr::correntropy::dsp
