// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/acquire/fit.h"

namespace gr::correntropy::dsp {

/// What is known when a search runs.
template <class T>
struct search_context {
    symbol_index onset;            // the input last changed here
    const link_model<T>* previous; // taps worth trying first, if any
    bool continuing;        // `previous` was in use a moment ago: keep its delay and rotation
    float evidence_to_beat; // for each symbol, of the model in use; 0 for none
    bool locked;            // then only look for something much better, and rarely
    bool carrier_only;      // the taps are frozen
};

/// Fits one window from several starts, and keeps the best result that can be believed.
template <class T>
class window_search {
public:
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
    /// Tries no taps on `whole`: the same stretch, levelled by its extremes. It must outlive
    /// result().
    void try_extremes(const window<T>& whole);
    /// Tries constant-modulus starts. `attempts` counts them, so that each is new.
    void try_blind(unsigned& attempts);

    bool has_candidate() const { return d_best.has_value(); }
    /// Whether the window holds symbols of some kind.
    bool promising() const { return d_best || d_opened; }
    /// Whether no other start is likely to do better.
    bool satisfied() const;
    /// The best candidate, aligned, if it clearly beats the model in use.
    std::optional<hypothesis<T>> result();

private:
    struct finalist {
        candidate<T> fit;
        const window<T>* input;
        float evidence; // for each symbol, as other symbols would show it
    };

    float try_decisions(const window<T>& input, candidate<T> fit);
    void finish(const window<T>& input, candidate<T> fit);
    candidate<T> refine_taps(const window<T>& input, candidate<T> fit);
    float consider(const window<T>& input, const candidate<T>& fit);
    bool adds_echoes(const candidate<T>& fit) const;
    bool carries_data(const candidate<T>& fit);

    const window<T>& d_input;
    const alphabet<T>& d_symbols;
    const search_context<T>& d_context;
    fit_tools<T>& d_tools;
    equalized<T> d_plain;
    std::optional<finalist> d_best;
    bool d_opened = false;         // constant modulus found something far from noise
    float d_previous_evidence = 0; // of the previous taps, unchanged
};

} // namespace gr::correntropy::dsp
