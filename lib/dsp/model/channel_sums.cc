// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/model/channel_sums.h"

#include "dsp/core/level.h"

namespace gr::correntropy::dsp {
namespace {

// Gaussian noise passes this many times its power once in 10,000 tries.
template <class T>
constexpr float rare_power = is_complex<T> ? 9 : 15;

} // namespace

template <class T>
channel_sums<T>::channel_sums(const array_ops<T>& ops, int rows)
    : d_ops(&ops), d_sums(rows, 0), d_residuals(rows) {}

template <class T>
void channel_sums<T>::clear() {
    d_sums.response.clear();
    std::fill(d_sums.noise.begin(), d_sums.noise.end(), T{});
    d_sum = d_samples = d_energy = 0;
    d_symbols = 0;
}

template <class T>
void channel_sums<T>::add(const channel_model<T>& channel, const input_rows<T>& rows,
                          const input_rows<float>* hit, int first, view<T> sent, int count) {
    constexpr int reach = channel_model<T>::reach;
    constexpr int stride = channel_model<T>::stride;
    if (d_zeroed.size() < count) {
        d_zeroed = buffer<float>(count);
        d_residuals.assign(channel.rows, buffer<T>(count));
    }
    for (int row = 0; row < channel.rows; ++row) {
        const span<T> residual = d_residuals[row].all().first(count);
        d_ops->fill(0, residual, count);
        d_ops->filter(sent - reach, channel.response.all() + row * stride, channel.length, residual,
                      count);
        d_ops->combine(1, rows[row].all() + first, -1, residual, residual, count);
        for (int k = 0; hit != nullptr; ++k) {
            k += d_ops->find_above((*hit)[row].all() + (first + k), count - k, 0);
            if (k >= count) {
                break;
            }
            residual.set(k, erased_sample<T>);
        }
        const level<T> usual = robust_level<T>(*d_ops, residual);
        const float limit = rare_power<T> * (usual.power + power(usual.mean));
        d_samples +=
            float(count - d_ops->normalise(residual, count, 0, 1, limit, residual, d_zeroed.all()));
        d_sum += d_ops->moments(residual, count, 0, no_limit).first;
        d_ops->gradient(sent - reach, residual, count, d_sums.response.all() + row * stride,
                        channel.length);
    }
    for (int row = 0; row < channel.rows; ++row) {
        for (int other = 0; other < channel.rows; ++other) {
            for (int lag = 0; lag <= channel.noise_lags; ++lag) {
                d_sums.noise[d_sums.noise_slot(row, other, lag)] +=
                    d_ops->dot(d_residuals[row].all() + lag, d_residuals[other].all(), count - lag);
            }
        }
    }
    d_energy += d_ops->energy(sent, count);
    d_symbols += count;
}

template <class T>
float channel_sums<T>::tap_variance() const {
    return d_sums.noise_power() * float(d_sums.rows) / ((d_samples + 1) * (d_energy + 1)) +
           least_power;
}

/// Data is nearly white, so its correlation with the residual is the least-squares step.
template <class T>
T channel_sums<T>::change(int slot) const {
    return d_sums.response[slot] / (d_energy + 1);
}

template <class T>
float channel_sums<T>::surprise(const channel_model<T>& channel) const {
    const auto [earliest, latest] = channel.extent();
    float moved = 0;
    for (int delay = earliest; delay <= latest; ++delay) {
        moved += d_sums.power_at(delay) / power(d_energy + 1);
    }
    return moved / (tap_variance() * float(channel.rows * (latest - earliest + 1)));
}

template <class T>
channel_model<T> channel_sums<T>::improved(const channel_model<T>& channel, float step,
                                           float noise_step) const {
    channel_model<T> best = channel;
    channel_model<T> next = channel;
    for (int row = 0; row < channel.rows; ++row) {
        for (int slot = row * channel.stride; slot < row * channel.stride + channel.length;
             ++slot) {
            best.response.set(slot, channel.response[slot] + change(slot));
            next.response.set(slot, channel.response[slot] + step * change(slot));
        }
    }
    next.trim(best, rare_power<T> * tap_variance() * float(channel.rows));
    const float per_sample = float(channel.rows) / (d_samples + 1);
    for (std::size_t n = 0; n < next.noise.size(); ++n) {
        next.noise[n] += noise_step * (d_sums.noise[n] * per_sample - next.noise[n]);
    }
    return next;
}

template class channel_sums<float>;
template class channel_sums<cfloat>;

} // namespace gr::correntropy::dsp
