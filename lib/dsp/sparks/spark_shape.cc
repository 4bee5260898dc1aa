// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sparks/spark_shape.h"

namespace gr::correntropy::dsp {

template <class T>
spark_shape<T>::placement::placement(double time) {
    const double next = std::ceil(time);
    const double knot = (next - time) * knots_a_sample;
    first = int(next) - lead;
    row = std::min(int(knot), knots_a_sample - 1);
    const auto f = float(knot - row);
    const float g = 1 - f;
    constexpr float sixth = 1.0F / 6;
    weights = {g * g * g * sixth, 2.0F / 3 - f * f * (1 - f / 2), 2.0F / 3 - g * g * (1 - g / 2),
               f * f * f * sixth};
    constexpr float rate = knots_a_sample;
    slopes = {rate * g * g / 2, rate * f * (2 - 1.5F * f), -rate * g * (2 - 1.5F * g),
              -rate * f * f / 2};
}

template <class T>
void spark_shape<T>::set_knots(const std::vector<wide<T>>& values) {
    for (int row = 0; row < rows; ++row) {
        for (int k = 0; k < length; ++k) {
            const int knot = knot_at(k, row);
            d_rows.set(row * width + k, knot >= 0 && knot < knots ? T(values[knot]) : T{});
        }
    }
    measure();
}

template <class T>
void spark_shape<T>::set_whitened(const spark_shape& plain, const background<T>& model) {
    constexpr int order = background<T>::order;
    static_assert(length + order <= width);
    // The zeros that end each row are the next one's past. The first has none, so it is copied.
    d_work.all().clear(order);
    (d_work.all() + order).copy_from(plain.d_rows.all(), width);
    model.whiten(d_work.all() + order, 0, d_rows.all(), width);
    model.whiten(plain.d_rows.all() + width, 0, d_rows.all() + width, (rows - 1) * width);
    measure();
}

template <class T>
void spark_shape<T>::measure() {
    for (int phase = 0; phase < phases; ++phase) {
        const span<T> room = d_probes.all() + phase * width;
        waveform(placement(probe_time(phase)), room);
        d_probe_energies[phase] = d_ops->energy(room, width);
    }
    waveform(placement(0), d_work.all());
    d_energy = d_ops->energy(d_work.all(), width);
    d_peak = 0;
    for (int k = 0; k < length; ++k) {
        if (power(d_work[k]) > d_peak) {
            d_peak = power(d_work[k]);
            d_peak_delay = k - lead;
        }
    }
}

template <class T>
void spark_shape<T>::add(const spark<T>& one, float scale, span<T> x) const {
    const placement at(one.time);
    waveform(at, d_work.all());
    d_ops->combine(1, x + at.first, scale * one.size, d_work.all(), x + at.first, width);
}

template class spark_shape<float>;
template class spark_shape<cfloat>;

} // namespace gr::correntropy::dsp
