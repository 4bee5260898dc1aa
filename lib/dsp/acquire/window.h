// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/link_model.h"

#include <optional>

namespace gr::correntropy::dsp {

/// How a window finds its DC and scale.
enum class levelling {
    /// From the moments, with outliers zeroed.
    moments,
    /// From the extremes, with the outermost sample on the outermost point. That is right for a
    /// clean
    /// signal whose data sends some points so seldom that they look like outliers.
    extremes,
};

/// A stretch of input to fit models to, with its DC taken off and about unit power.
template <class T>
class window {
public:
    /// Empty if the stretch is silent, or mostly erased.
    static std::optional<window> take(const link_setup<T>& setup, const sample_store<T>& input,
                                      symbol_index first, int count, levelling how);

    const link_setup<T>& setup() const { return *d_setup; }
    symbol_index first() const { return d_first; }
    int count() const { return d_count; }
    const input_rows<T>& rows() const { return d_rows; }
    /// The index in rows() where the first output's input starts.
    int row_start(const link_model<T>& model) const { return d_setup->layout.slack + model.slide; }

    /// A single tap on the strongest row, and perhaps a second `offset` samples from it.
    link_model<T> centre_tap(int offset = 0, T second = 0) const;
    /// Another model's taps, on this window's level and with no carrier.
    link_model<T> with_taps_of(link_model<T> other) const;
    /// Another model as it is, in terms of this window's level and first symbol.
    link_model<T> adopt(link_model<T> other) const;

    /// The outputs, with the carrier still on.
    void filter(const link_model<T>& model, span<T> out) const;
    /// The error power that the zeroed samples add to each output.
    void excess_variance(const link_model<T>& model, span<float> out) const;
    /// The sum of `errors` times the conjugate input, laid out like the taps.
    buffer<T> correlate(const link_model<T>& model, view<T> errors) const;

private:
    window(const link_setup<T>& setup, symbol_index first, int count)
        : d_setup(&setup), d_first(first), d_count(count) {}

    bool level_by_moments(const sample_store<T>& input);
    bool level_by_extremes(const sample_store<T>& input);
    float outlier_limit(const sample_store<T>& input) const;

    const link_setup<T>* d_setup;
    symbol_index d_first;
    int d_count;
    T d_dc{};
    float d_scale = 1;
    int d_strongest_row = 0;
    input_rows<T> d_rows;
    input_rows<float> d_zeroed; // 1 where a sample was; empty if none was
};

} // namespace gr::correntropy::dsp
