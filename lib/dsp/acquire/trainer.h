// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/acquire/fit.h"

#include <deque>
#include <optional>

namespace gr::correntropy::dsp {

/// Fits models to the training sequence wherever a start has been marked.
template <class T>
class trainer {
public:
    /// A model, and the symbol that it applies from.
    struct trained_model {
        hypothesis<T> found;
        symbol_index start;
    };

    /// `sequence` is moved and scaled like the alphabet's points.
    trainer(const link_setup<T>& setup, fit_tools<T>& tools, const std::vector<T>& sequence);

    /// Starts come in order; a repeated one counts once.
    void expect(symbol_index start);
    /// Whether a sequence has begun to arrive and is not yet used.
    bool busy(symbol_index head) const {
        return d_running || (!d_starts.empty() && d_starts.front() < head);
    }
    /// Drops the starts before `head`, unused.
    void skip(symbol_index head);

    /// The next model that the input so far can give. `previous` has taps worth trying, or is null.
    /// If the input has `ended`, nothing is waited for but the sequence itself.
    std::optional<trained_model> next(const sample_store<T>& input, const link_model<T>* previous,
                                      bool ended);

    /// The rotation of `model` that gives the sequence at `start`, with an error power below
    /// `tolerance`.
    std::optional<link_model<T>> turned_to_match(const sample_store<T>& input, symbol_index start,
                                                 const link_model<T>& model, float tolerance);

private:
    /// A long sequence that matched, and how many of its symbols have been used.
    struct progress {
        symbol_index start;
        int done;
    };

    float mismatch(const sample_store<T>& input, symbol_index start, int count);
    void drop_echoes(const sample_store<T>& input);
    std::optional<trained_model> instalment(const sample_store<T>& input, symbol_index start,
                                            int last, const link_model<T>* previous);
    std::optional<hypothesis<T>> fit(const sample_store<T>& input, symbol_index start, int first,
                                     int last, const link_model<T>* previous);

    fit_tools<T>& d_tools;
    const alphabet<T>& d_symbols;
    const tap_layout& d_layout;
    const std::vector<T>& d_sequence;
    std::deque<symbol_index> d_starts;
    std::optional<progress> d_running;
};

} // namespace gr::correntropy::dsp
