// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detect/soft_bits.h"

#include <numeric>

namespace gr::correntropy::dsp {
namespace {

/// The levels of one axis, with the bits that are the same for all points on each.
template <class T>
labelled_factor along(const std::vector<T>& points, const axis& levels, bool imaginary, int width) {
    labelled_factor found{
        std::vector<cfloat>(levels.count), std::vector<unsigned>(levels.count), {}};
    const auto level_of = [&](std::size_t m) {
        return levels.index_of(imaginary ? std::imag(points[m]) : std::real(points[m]));
    };
    unsigned mixed = 0;
    for (std::size_t m = 0; m < points.size(); ++m) {
        found.points[level_of(m)] = levels.first + levels.step * float(level_of(m));
        found.labels[level_of(m)] = unsigned(m);
    }
    for (std::size_t m = 0; m < points.size(); ++m) {
        mixed |= found.labels[level_of(m)] ^ unsigned(m);
    }
    for (int bit = 0; bit < width; ++bit) {
        if ((mixed >> bit & 1) == 0) {
            found.bits.push_back(bit);
        }
    }
    return found;
}

} // namespace

template <class T>
demapper<T>::demapper(const alphabet<T>& symbols)
    : d_symbols(symbols), d_width(symbols.points.label_bits()), d_y(batch), d_variance(batch) {
    const std::vector<T>& points = symbols.points.points();
    // Where each bit depends on one axis alone, the work grows with the levels, not the points.
    if (const auto& levels = symbols.points.as_grid(); levels && is_complex<T>) {
        d_factors = {along(points, levels->re, false, d_width),
                     along(points, levels->im, true, d_width)};
        if (int(d_factors[0].bits.size() + d_factors[1].bits.size()) == d_width) {
            return;
        }
    }
    d_factors = {{{points.begin(), points.end()},
                  std::vector<unsigned>(points.size()),
                  std::vector<int>(d_width)}};
    std::iota(d_factors[0].labels.begin(), d_factors[0].labels.end(), 0);
    std::iota(d_factors[0].bits.begin(), d_factors[0].bits.end(), 0);
}

template <class T>
void demapper<T>::run(const T* values, const float* variance, std::size_t count,
                      const bit_model& model, float* bits) {
    // Errors far beyond a tiny variance come from something else, and still favour the nearest
    // point.
    const float least_variance = output_law<T>{d_symbols.points, {}, 0}.widened().noise / 2;
    for (std::size_t done = 0; done < count; done += batch) {
        const int part = int(std::min<std::size_t>(count - done, batch));
        d_ops.split(values + done, part, d_y.all());
        d_ops.normalise(d_y.all(), part, d_symbols.centre, 1 / d_symbols.scale, no_limit, d_y.all(),
                        d_variance.all());
        std::copy_n(variance + done, part, d_variance.all().re());
        d_bits.demap(d_factors, d_width, model, least_variance, d_y.all(), d_variance.all(), part,
                     bits + done * d_width);
    }
}

template class demapper<float>;
template class demapper<cfloat>;

} // namespace gr::correntropy::dsp
