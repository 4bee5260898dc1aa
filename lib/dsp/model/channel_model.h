// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/views.h"

#include <vector>

namespace gr::correntropy::dsp {

/// How the symbols, with their carrier on, reach each row of the scaled input:
///
///     x(row, k) = sum over delays of at(row, delay) sent(k - delay) + noise(row, k)
template <class T>
struct channel_model {
    static constexpr int reach = 15; // symbols either side of the main path
    static constexpr int length = 2 * reach + 1;
    static constexpr int stride = round_up(length, max_lanes);
    /// Symbols over which the noise's correlation is known.
    static constexpr int noise_lags = 6;

    int rows;
    buffer<T> response;   // each row a filter: the oldest symbol's tap first
    std::vector<T> noise; // see correlation()

    /// No signal, and white noise of this power.
    channel_model(int row_count, float noise_power)
        : rows(row_count), response(rows * stride),
          noise(std::size_t(rows) * rows * (noise_lags + 1)) {
        for (int row = 0; row < rows; ++row) {
            noise[noise_slot(row, row, 0)] = noise_power;
        }
    }

    T at(int row, int delay) const {
        return std::abs(delay) <= reach ? response[row * stride + reach - delay] : T{};
    }
    void set(int row, int delay, T value) { response.set(row * stride + reach - delay, value); }
    float power_at(int delay) const {
        float total = 0;
        for (int row = 0; row < rows; ++row) {
            total += power(at(row, delay));
        }
        return total;
    }
    /// The least and the greatest delay that has a path, or 0.
    std::pair<int, int> extent() const {
        std::pair<int, int> found{0, 0};
        for (int delay = -reach; delay <= reach; ++delay) {
            if (power_at(delay) > 0) {
                found = {std::min(found.first, delay), std::max(found.second, delay)};
            }
        }
        return found;
    }

    /// Zeroes the paths from each end inwards, until one has this power in `judged`.
    void trim(const channel_model& judged, float needed) {
        for (const int way : {-1, 1}) {
            for (int d = way * reach; d != 0 && judged.power_at(d) < needed; d -= way) {
                for (int row = 0; row < rows; ++row) {
                    set(row, d, 0);
                }
            }
        }
    }

    int noise_slot(int row, int other, int lag) const {
        return (row * rows + other) * (noise_lags + 1) + lag;
    }
    /// The mean of noise(row, k + lag) conj(noise(other, k)).
    T correlation(int row, int other, int lag) const {
        if (std::abs(lag) > noise_lags) {
            return {};
        }
        return lag >= 0 ? noise[noise_slot(row, other, lag)]
                        : conjugate(noise[noise_slot(other, row, -lag)]);
    }
    /// The mean over the rows.
    float noise_power() const {
        float total = 0;
        for (int row = 0; row < rows; ++row) {
            total += std::real(correlation(row, row, 0));
        }
        return total / float(rows);
    }

    /// The same for symbols that are counted `delay` later and divided by `turn`, in an input that
    /// is multiplied by `gain`.
    channel_model seen_as(int delay, T turn, float gain = 1) const {
        channel_model other = *this;
        for (int row = 0; row < rows; ++row) {
            for (int d = -reach; d <= reach; ++d) {
                other.set(row, d, gain * turn * at(row, d + delay));
            }
        }
        for (T& value : other.noise) {
            value *= gain * gain;
        }
        return other;
    }
};

} // namespace gr::correntropy::dsp
