// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/acquire/window.h"

#include "dsp/core/level.h"

#include <array>

namespace gr::correntropy::dsp {
namespace {

// Below this share of the DC's power, what is left of a signal is rounding.
constexpr float least_contrast = 1e-12F;
// Gaussian samples pass this power about once in a hundred.
template <class T>
constexpr float outlier_power = is_complex<T> ? 4.5F : 6.0F;
// They pass this one about once in 100,000, so a window with more has impulses.
template <class T>
constexpr float impulse_power = is_complex<T> ? 11.5F : 20.0F;

// Noise and interference take the outermost sample this far beyond the outermost point.
constexpr float overshoot = 1.06F;
// About the middle of its extremes, Gaussian noise has a kurtosis mostly above this.
template <class T>
constexpr float bounded_kurtosis = is_complex<T> ? 1.75F : 2.8F;

} // namespace

template <class T>
bool window<T>::level_by_moments(const sample_store<T>& input) {
    const tap_layout& layout = d_setup->layout;
    float strongest = 0;
    for (int row = 0; row < layout.rows; ++row) {
        const level<T> found = robust_level(d_setup->ops, input.read(row, d_first, d_count));
        d_dc += d_setup->centred ? T{} : found.mean / float(layout.rows);
        if (found.power > strongest && row <= layout.latest) {
            strongest = found.power;
            d_strongest_row = row;
        }
    }
    d_scale = 1 / std::sqrt(strongest);
    return strongest > std::max(least_power, least_contrast * power(d_dc));
}

template <class T>
bool window<T>::level_by_extremes(const sample_store<T>& input) {
    const view<T> x = input.read(d_strongest_row, d_first, d_count);
    // Opposite points stay opposite however the carrier turns them.
    std::array<float, 4> edges{no_limit, -no_limit, no_limit, -no_limit};
    for (int k = 0; k < d_count; ++k) {
        const cfloat sample = x[k];
        edges = {std::min(edges[0], sample.real()), std::max(edges[1], sample.real()),
                 std::min(edges[2], sample.imag()), std::max(edges[3], sample.imag())};
    }
    d_dc = as_sample<T>({(edges[0] + edges[1]) / 2, (edges[2] + edges[3]) / 2});
    const moment_sums<T> sums = d_setup->ops.moments(x, d_count, d_dc, no_limit);
    if (sums.largest <= std::max(least_power, least_contrast * power(d_dc))) {
        return false;
    }
    float fourth = 0;
    for (int k = 0; k < d_count; ++k) {
        fourth += usable(x[k]) ? power(power(x[k] - d_dc) / sums.largest) : 0;
    }
    d_scale = overshoot * d_setup->symbols.points.peak() / std::sqrt(sums.largest);
    return fourth * float(sums.count) < bounded_kurtosis<T> * power(sums.second / sums.largest);
}

/// Zeroing the tail of plain noise would cost a weak signal dearly, so that needs signs of
/// impulses.
template <class T>
float window<T>::outlier_limit(const sample_store<T>& input) const {
    const float eager = std::max(outlier_power<T>, 2 * power(d_setup->symbols.points.peak()));
    const float sure = std::max(impulse_power<T>, 2 * eager);
    int impulses = 0;
    for (int row = 0; row < d_setup->layout.rows; ++row) {
        const view<T> x = input.read(row, d_first, d_count);
        const moment_sums<T> all = d_setup->ops.moments(x, d_count, d_dc, no_limit);
        if (const float limit = sure / power(d_scale); all.largest > limit) {
            impulses += all.count - d_setup->ops.moments(x, d_count, d_dc, limit).count;
        }
    }
    return impulses > d_count * d_setup->layout.rows / 2000 ? eager : sure;
}

template <class T>
std::optional<window<T>> window<T>::take(const link_setup<T>& setup, const sample_store<T>& input,
                                         symbol_index first, int count, levelling how) {
    const tap_layout& layout = setup.layout;
    window taken(setup, first, count);
    const bool varies = taken.level_by_moments(input);
    if (how == levelling::moments ? !varies : !taken.level_by_extremes(input)) {
        return std::nullopt;
    }
    const float limit = taken.outlier_limit(input);
    const int length = count + layout.columns - 1 + 2 * layout.slack;
    int zeroed = 0;
    for (int row = 0; row < layout.rows; ++row) {
        zeroed += setup.ops.normalise(input.read(row, first - layout.past - layout.slack, length),
                                      length, taken.d_dc, taken.d_scale, limit,
                                      taken.d_rows.emplace_back(length + layout.stride).all(),
                                      taken.d_zeroed.emplace_back(length).all());
    }
    if (zeroed == 0) {
        taken.d_zeroed.clear();
    }
    return zeroed < (length - count / 2) * layout.rows ? std::optional(std::move(taken))
                                                       : std::nullopt;
}

template <class T>
link_model<T> window<T>::centre_tap(int offset, T second) const {
    const tap_layout& layout = d_setup->layout;
    link_model<T> model(layout);
    model.taps.clear();
    model.taps.set(
        layout.slot(std::clamp(d_strongest_row + offset, layout.earliest, layout.latest)), second);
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
    other.prior = 0;
    other.sequence.reset();
    other.carrier = {d_first};
    return other;
}

template <class T>
link_model<T> window<T>::adopt(link_model<T> other) const {
    for (int slot = 0; slot < other.taps.size(); ++slot) {
        other.bias += other.taps[slot] * ((d_dc - other.dc) * other.scale);
    }
    d_setup->ops.scale(other.scale / d_scale, other.taps.all(), other.taps.all(),
                       other.taps.size());
    other.dc = d_dc;
    other.scale = d_scale;
    other.carrier = {d_first, std::remainder(other.carrier.phase_at(d_first), 2 * M_PI),
                     other.carrier.frequency};
    other.sequence.reset();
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
        d_setup->real_ops.filter(d_zeroed[row].all() + row_start(model), tap_power.all(),
                                 layout.columns, out, d_count);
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
