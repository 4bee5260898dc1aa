// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/fingerprint.h"

#include "dsp/frontend/excerpt.h"
#include "dsp/simd/array_ops.h"

namespace gr::correntropy::dsp {
namespace {

// In standard deviations.
constexpr double telling_mean = 4.5;
constexpr double telling_block = 5.5;

} // namespace

fingerprint::fingerprint(const signal& y) {
    d_least.fill(HUGE_VAL);
    d_most.fill(-HUGE_VAL);
    // From the end, since that is where a change is news.
    for (int first = int(y.size()) - block; first >= 0; first -= block, ++d_count) {
        const reading values = read(&y[first]);
        for (int n = 0; n < features; ++n) {
            d_sums[n] += values[n];
            d_squares[n] += power(values[n]);
            d_least[n] = std::min(d_least[n], values[n]);
            d_most[n] = std::max(d_most[n], values[n]);
        }
    }
}

auto fingerprint::read(const cfloat* y) -> reading {
    const auto& ops = array_ops<cfloat>::current();
    excerpt unit{{y, y + block}};
    const double level = std::log(unit.normalise());
    buffer<cfloat> raised(block);
    ops.split(unit.samples.data(), block, raised.all());
    // Only neighbours are compared, so the carrier has no say.
    const auto likeness = [&](int lag) {
        return std::abs(ops.dot(raised.all() + lag, raised.all(), block - lag)) /
               (ops.energy(raised.all(), block) + 1e-9F);
    };
    const float near = likeness(1);
    const float far = likeness(2);
    ops.multiply(raised.all(), raised.all(), raised.all(), block);
    const float kurtosis = ops.energy(raised.all(), block) / block;
    const float second = likeness(1);
    ops.multiply(raised.all(), raised.all(), raised.all(), block);
    return {level, near, far, 1 / (1 + kurtosis), second, likeness(1)};
}

bool fingerprint::differs_from(const fingerprint& later) const {
    if (d_count < 2 || later.d_count == 0) {
        return true;
    }
    for (int n = 0; n < features; ++n) {
        const double mean = d_sums[n] / d_count;
        // The scatter is measured, so a signal that always fades counts as steady.
        const double deviation =
            std::sqrt(std::max((d_squares[n] - mean * d_sums[n]) / (d_count - 1), 1e-8));
        const double doubt = deviation * std::sqrt(1.0 / d_count + 1.0 / later.d_count);
        if (std::abs(later.d_sums[n] / later.d_count - mean) > telling_mean * doubt ||
            std::max(later.d_most[n] - mean, mean - later.d_least[n]) > telling_block * deviation) {
            return true;
        }
    }
    return false;
}

void fingerprint::add(const fingerprint& more) {
    d_count += more.d_count;
    for (int n = 0; n < features; ++n) {
        d_sums[n] += more.d_sums[n];
        d_squares[n] += more.d_squares[n];
        d_least[n] = std::min(d_least[n], more.d_least[n]);
        d_most[n] = std::max(d_most[n], more.d_most[n]);
    }
}

} // namespace gr::correntropy::dsp
