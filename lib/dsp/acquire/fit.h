// SPDX-License-Identifier: GPL-3.0-or-later
// What the fits to a window take and give. Each fit is a function from a window and a model, or an
// earlier fit, to a better fit.
#pragma once

#include "dsp/acquire/carrier_search.h"
#include "dsp/acquire/kurtosis_scale.h"
#include "dsp/acquire/window.h"
#include "dsp/acquire/work_budget.h"
#include "dsp/model/whitener.h"

#include <memory>
#include <tuple>

namespace gr::correntropy::dsp {

/// What fits share to save time, and the count of their work. It has no say in their results.
template <class T>
class fit_tools {
public:
    explicit fit_tools(const link_setup<T>& setup);

    /// As window::take(), counted.
    std::optional<window<T>> take(const sample_store<T>& input, symbol_index first, int count,
                                  levelling how = levelling::moments);
    /// As window::filter(), counted.
    void filter(const window<T>& input, const link_model<T>& model, span<T> out);
    /// Returns how many of `wanted` taps round the centre may move, and notes that they will.
    int free_taps(const window<T>& input, link_model<T>& model, int wanted);
    /// Moves the free taps by `step` Newton steps against the errors.
    void descend(const window<T>& input, view<T> errors, float step, link_model<T>& model) const;

    carrier_search& carrier() { return *d_carrier; }
    const kurtosis_scale<T>& kurtosis() const { return d_kurtosis; }
    /// Counts `passes` passes over `count` symbols.
    void charge(int count, int passes) { spent += work(passes) * (count + pass_overhead); }

    work spent = 0;

private:
    /// What one pass costs beyond its symbols.
    static constexpr int pass_overhead = 200;

    const link_setup<T>& d_setup;
    std::unique_ptr<carrier_search> d_carrier; // for complex samples
    kurtosis_scale<T> d_kurtosis;
    whitener<T> d_whitener;
    std::tuple<int, int, const window<T>*> d_whitened; // the whitener's tap count, slide and input
};

/// A model with its outputs, the carrier still on.
template <class T>
struct equalized {
    equalized(const window<T>& input, link_model<T> start)
        : model(std::move(start)), filtered(input.count()), excess_variance(input.count()) {}

    link_model<T> model;
    buffer<T> filtered;
    buffer<float> excess_variance;
    int free_taps = 0;
    float kurtosis = 0; // set by open_eye()
};

/// A model with its outputs, and the symbols that they are taken for.
template <class T>
struct candidate : equalized<T> {
    explicit candidate(equalized<T> start)
        : equalized<T>(std::move(start)), turn(this->filtered.size()), outputs(turn.size()),
          symbols(turn.size()), weights(turn.size()), ratios(turn.size()) {}

    judged_outputs<T> judged() { return {symbols.all(), weights.all(), ratios.all()}; }

    buffer<T> turn; // what takes the carrier off
    buffer<T> outputs;
    buffer<T> symbols; // soft
    buffer<float> weights;
    buffer<float> ratios;
    residual_sums<T> sums{};
    float line_strength = no_limit; // of a carrier that find_carrier() had to look for
};

} // namespace gr::correntropy::dsp
