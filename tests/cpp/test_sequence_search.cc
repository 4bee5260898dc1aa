// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals.h"

#include "dsp/core/sample_store.h"
#include "dsp/detect/sequence_search.h"
#include "dsp/model/output_law.h"

namespace gr::correntropy::dsp {
namespace {

/// A short run through rows that change, with symbol 2 known.
template <class T>
struct small_case {
    static constexpr int count = 6;
    static constexpr int taps = 3;

    constellation<T> points{is_complex<T> ? constellation_points("qpsk") : usual_points<T>()};
    buffer<T> targets{count};
    buffer<T> rows{count * taps};
    std::vector<T> known = std::vector<T>(count, erased_sample<T>);

    explicit small_case(unsigned seed) {
        const link<T> data(count, {0}, 1, seed, {points.points().begin(), points.points().end()});
        const std::vector<T> echoes = gaussian<T>(count * taps, seed + 2, 0.3F);
        for (int k = 0; k < count; ++k) {
            T target = data.received[k];
            for (int d = 0; d < taps; ++d) {
                rows.set(k * taps + d, T(2.5F - 0.2F * float(d)) + echoes[k * taps + d]);
                target += d <= k ? rows[k * taps + d] * data.sent[k - d] : T{};
            }
            targets.set(k, target);
        }
        known[2] = data.sent[2];
    }

    /// By trying every sequence.
    std::vector<T> exact_means() const {
        std::vector<wide<T>> sums(count);
        double total = 0;
        for (int choice = 0; choice < 1 << 2 * count; ++choice) {
            const auto symbol = [&](int k) { return points.points()[choice >> 2 * k & 3]; };
            double cost = 0;
            for (int k = 0; k < count; ++k) {
                T error = targets[k];
                for (int d = 0; d < taps && d <= k; ++d) {
                    error -= rows[k * taps + d] * symbol(k - d);
                }
                cost += power(error) - power(symbol(k));
            }
            const double weight = symbol(2) == known[2] ? std::exp(-half_dimensions<T> * cost) : 0;
            total += weight;
            for (int k = 0; k < count; ++k) {
                sums[k] += weight * wide<T>(symbol(k));
            }
        }
        std::vector<T> means(count);
        std::transform(sums.begin(), sums.end(), means.begin(),
                       [total](wide<T> sum) { return T(sum / total); });
        return means;
    }
};

TEST_CASE_TEMPLATE("the sequence search agrees with trying every sequence", T, float, cfloat) {
    for (unsigned seed = 0; seed < 60; seed += 3) {
        const small_case<T> given(seed);
        sequence_search<T> search(given.points, given.taps);
        std::vector<found_symbol<T>> found(given.count);
        search.run(given.targets.all(), given.rows.all(), given.taps, given.known.data(),
                   found.data());
        const std::vector<T> means = given.exact_means();
        for (int k = 0; k < given.count; ++k) {
            CHECK(std::abs(found[k].mean - means[k]) < 0.06F);
            CHECK(std::abs(found[k].value - found[k].point) < 6 * std::sqrt(found[k].noise));
        }
    }
}

} // namespace
} // namespace gr::correntropy::dsp
