// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/acquire/fit.h"

namespace gr::correntropy::dsp {

/// What is known when a search runs.
template <class T>
struct search_context {
    symbol_index onset;            // the input last changed here
    const link_model<T>* previous; // taps worth trying first, if any
    bool continuing;     // `previous` was in use a moment ago: keep its delay and rotation
    float score_to_beat; // of the model in use; 0 for none
    bool locked;         // then only look for something much better, and rarely
    bool carrier_only;   // the taps are frozen
};

/// Fits one window from several starts, and keeps the best result that can be believed.
template <class T>
class window_search {
public:
    /// In windows up to this long, the first steps must show more than the bare minimum.
    static constexpr int short_window = 192;

    window_search(const window<T>& input, const search_context<T>& context, fit_tools<T>& tools);

    /// The window with no equalizer, at unit power.
    const equalized<T>& plain() const { return d_plain; }
    /// Whether the kurtosis is below that of noise by this many standard deviations.
    bool looks_like_symbols(const equalized<T>& fit, float sigmas) const;
    /// Whether the outputs end in a tone or a short repeating pattern.
    bool ends_periodic(const equalized<T>& fit);

    /// Tries the previous taps and no taps at all, which is cheap and is not misled by coloured
    /// data.
    void try_known_taps();
    /// Tries constant-modulus starts. `attempts` counts them, so that each is new.
    void try_blind(unsigned& attempts);

    bool has_candidate() const { return d_best.has_value(); }
    /// The best candidate, aligned, if it clearly beats the model in use.
    std::optional<hypothesis<T>> result();

private:
    const equalized<T>& again(const equalized<T>& fit);
    void try_from(const equalized<T>& fit, bool is_plain);
    void try_decisions(equalized<T> fit, float least_score);
    candidate<T> refine_taps(candidate<T> fit);
    void consider(const candidate<T>& fit);
    bool carries_data(const candidate<T>& fit);
    float margin(int free_taps) const;
    float best_score() const { return d_best ? d_best->score : 0; }

    const window<T>& d_input;
    const alphabet<T>& d_symbols;
    const search_context<T>& d_context;
    fit_tools<T>& d_tools;
    work d_plain_work;
    equalized<T> d_plain;
    std::optional<hypothesis<T>> d_best;
    int d_best_free_taps = 0;
    float d_plain_score = 0;
};

} // namespace gr::correntropy::dsp
