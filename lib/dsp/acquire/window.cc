// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/acquire/window.h"

#include "dsp/core/level.h"

namespace gr::correntropy::dsp {
namespace {

// Below this share of the DC's power, what is left of a signal is rounding.
constexpr float least_contrast = 1e-12F;
// Gaussian samples pass this power about once in a hundred.
template <class T>
constexpr float outlier_power = is_complex<T> ? 4.5F : 6.0F;

} // namespace

template <class T>
std::optional<window<T>> window<T>::take(const link_setup<T>& setup, const sample_store<T>& input,
                                         symbol_index first, int count) {
    const tap_layout& layout = setup.layout;
    window taken(setup, first, count);
    float strongest = 0;
    for (int row = 0; row < layout.rows; ++row) {
        const level<T> found = robust_level(setup.ops, input.read(row, first, count));
        taken.d_dc += found.mean / float(layout.rows);
        if (found.power > strongest && row <= layout.latest) {
            strongest = found.power;
            taken.d_strongest_row = row;
        }
    }
    if (strongest <= std::max(least_power, least_contrast * power(taken.d_dc))) {
        return std::nullopt;
    }
    taken.d_scale = 1 / std::sqrt(strongest);

    const float limit = std::max(outlier_power<T>, 2 * power(setup.symbols.points.peak()));
    const int length = count + layout.columns - 1 + 2 * layout.slack;
    int zeroed = 0;
    for (int row = 0; row < layout.rows; ++row) {
        zeroed += setup.ops.normalise(input.read(row, first - layout.past - layout.slack, length), length,
                                      taken.d_dc, taken.d_scale, limit,
                                      taken.d_rows.emplace_back(length + layout.stride).all(),
                                      taken.d_zeroed.emplace_back(length).all());
    }
    if (zeroed == 0) {
        taken.d_zeroed.clear();
    }
    return zeroed < (length - count / 2) * layout.rows ? std::optional(std::move(taken)) : std::nullopt;
}

template <class T>
link_model<T> window<T>::centre_tap(int offset, T second) const {
    const tap_layout& layout = d_setup->layout;
    link_model<T> model(layout);
    model.taps.clear();
    model.taps.set(layout.slot(std::clamp(d_strongest_row + offset, layout.earliest, layout.latest)), second);
    model.taps.set(layout.slot(d_strongest_row), 1);
    return with_taps_of(std::move(model));
}

template <class T>
link_model<T> window<T>::with_taps_of(link_model<T> other) const {
    const float energy = d_setup->ops.energy(other.taps.all(), other.taps.size());
    amplify<T>(d_setup->ops, other, 1 / std::sqrt(energy + least_power));
    other.dc = d_dc;
    other.scale = d_scale;
    other.bias = 0;
    other.carrier = {d_first};
    return other;
}

template <class T>
void window<T>::filter(const link_model<T>& model, span<T> out) const {
    filter_rows(*d_setup, model, d_rows, row_start(model), out);
}

template <class T>
void window<T>::excess_variance(const link_model<T>& model, span<float> out) const {
    const tap_layout& layout = d_setup->layout;
    d_setup->real_ops.fill(0, out, d_count);
    buffer<float> tap_power(d_zeroed.empty() ? 0 : layout.columns);
    for (int row = 0; row < int(d_zeroed.size()); ++row) {
        for (int column = 0; column < layout.columns; ++column) {
            tap_power.set(column, power(model.taps[row * layout.stride + column]));
        }
        d_setup->real_ops.filter(d_zeroed[row].all() + row_start(model), tap_power.all(), layout.columns, out, d_count);
    }
}

template <class T>
buffer<T> window<T>::correlate(const link_model<T>& model, view<T> errors) const {
    buffer<T> sums(d_setup->layout.size());
    correlate_rows(*d_setup, d_rows, row_start(model), errors, sums.all());
    return sums;
}

template class window<float>;
template class window<cfloat>;

} // namespace gr::correntropy::dsp
