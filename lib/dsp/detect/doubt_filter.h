// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/views.h"

#include <array>

namespace gr::correntropy::dsp {

/// Takes the errors of mended samples out of a sequence search's targets.
///
/// The prefilter spreads such an error over several targets. A Kalman filter predicts it from the
/// errors of the earlier ones. Those are linear in the symbols, and its gains do not depend on
/// them, so one changed row serves every sequence, and the search is exact with no more work.
template <class T>
class doubt_filter {
public:
    static constexpr int most_samples = 6;

    /// Rows grow to no more than `taps`.
    explicit doubt_filter(int taps) : d_taps(taps), d_row(taps), d_slopes(most_samples * taps) {}

    int size() const { return d_size; }
    void clear() { d_size = d_length = 0; }

    /// A sample whose error has this variance. There must be room.
    void add(float variance) {
        for (int i = 0; i < d_size; ++i) {
            d_covariance[i][d_size] = d_covariance[d_size][i] = 0;
        }
        d_covariance[d_size][d_size] = variance;
        d_offsets[d_size] = 0;
        slope(d_size++).clear(d_taps);
    }

    /// The last sample takes its index.
    void remove(int sample) {
        const int last = --d_size;
        d_covariance[sample] = d_covariance[last];
        for (int i = 0; i < d_size; ++i) {
            d_covariance[i][sample] = d_covariance[i][last];
        }
        d_offsets[sample] = d_offsets[last];
        slope(sample).copy_from(slope(last), d_taps);
        d_length = d_size > 0 ? d_length : 0;
    }

    /// Changes the next target, which each sample's error enters by its `weights`. Returns the row
    /// that goes with it in place of `plain`.
    view<T> apply(T& target, view<T> plain, const T* weights) {
        d_length = std::min(std::max(d_length + 1, plain.size()), d_taps);
        const span<T> row = d_row.all();
        row.clear(d_length);
        row.copy_from(plain, plain.size());
        std::array<T, most_samples> pull{};
        float spread = 1;
        for (int i = 0; i < d_size; ++i) {
            target -= weights[i] * d_offsets[i];
            for (int age = 1; age < d_length; ++age) {
                row.set(age, row[age] - weights[i] * slope(i)[age - 1]);
            }
            for (int j = 0; j < d_size; ++j) {
                pull[i] += d_covariance[i][j] * conjugate(weights[j]);
            }
            spread += std::real(weights[i] * pull[i]);
        }
        spread = std::max(spread, 1.0F);
        for (int i = 0; i < d_size; ++i) {
            const T gain = pull[i] / spread;
            d_offsets[i] += gain * target;
            for (int age = d_length - 1; age >= 0; --age) {
                slope(i).set(age, (age > 0 ? slope(i)[age - 1] : T{}) + gain * row[age]);
            }
            for (int j = 0; j < d_size; ++j) {
                d_covariance[i][j] -= gain * conjugate(pull[j]);
            }
        }
        const float scale = 1 / std::sqrt(spread);
        target *= scale;
        for (int age = 0; age < d_length; ++age) {
            row.set(age, scale * row[age]);
        }
        return row.first(d_length);
    }

private:
    span<T> slope(int sample) { return d_slopes.all() + sample * d_taps; }

    int d_taps;
    int d_size = 0;
    int d_length = 0; // of the last row
    buffer<T> d_row;
    // Each error is estimated as its offset less its slope times the symbols, the newest first.
    std::array<T, most_samples> d_offsets{};
    buffer<T> d_slopes;
    std::array<std::array<T, most_samples>, most_samples> d_covariance{};
};

} // namespace gr::correntropy::dsp
