// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/blemish_repair.h"

#include "dsp/frontend/pulse.h"

namespace gr::correntropy::dsp {
namespace {

constexpr int reach = 6; // symbols to each side of a blemish
// One with less than this many times the noise's energy does next to no harm as it is.
constexpr float least_harm = 4;
constexpr float least_noisy_harm = 0.3F; // which comes in many pieces

} // namespace

template <class T>
void blemish_repair<T>::run(std::deque<blemish>& blemishes, const std::vector<T>& taps,
                            std::size_t first, symbol_queue& outputs) {
    for (const blemish& left : blemishes) {
        repair(left, taps, first, outputs);
    }
    while (!blemishes.empty() && blemishes.front().time + reach < double(outputs.end())) {
        blemishes.pop_front();
    }
}

template <class T>
void blemish_repair<T>::repair(const blemish& left, const std::vector<T>& taps, std::size_t first,
                               symbol_queue& outputs) {
    const std::int64_t centre = std::llround(left.time);
    const auto base = std::ptrdiff_t(outputs.index_of(centre));
    const int width = outputs.width();
    const std::ptrdiff_t from = std::max(base - reach * width, std::ptrdiff_t(first));
    const std::ptrdiff_t to =
        std::min(base + (reach + 1) * width, std::ptrdiff_t(outputs.values.size()));
    if (from >= to) {
        return;
    }
    const float size = std::sqrt(left.power) / d_symbols.scale;
    float gain = 0;
    for (const T tap : taps) {
        gain += power(size * tap);
    }
    const float* const variances = outputs.variance.data();
    // Two samples a symbol add up in step, so the gain for an impulse is up to twice the taps'.
    if (2 * gain < (left.is_noise ? least_noisy_harm : least_harm) *
                       *std::min_element(variances + from, variances + to)) {
        return;
    }

    // The matched filter's answer to the impulse, at each half symbol.
    d_pulse.clear();
    for (int n = -2 * reach; n <= 2 * reach; ++n) {
        const double pulse = root_raised_cosine(double(centre) + n / 2.0 - left.time, d_rolloff);
        d_pulse.push_back(size * float(pulse) * phasor(-d_turn * n / 2));
    }
    const int main_tap = (int(taps.size()) - 1) / 2;
    d_reached.clear();
    for (std::ptrdiff_t k = from; k < to; ++k) {
        T response{};
        float spread = 0;
        for (int i = 0; i < int(taps.size()); ++i) {
            // A staggered signal has one of the engine's samples in each part of a half symbol's.
            const auto n = (2 * (k - base + reach * width) + main_tap - i) / width;
            if (n >= 0 && n < std::ptrdiff_t(d_pulse.size())) {
                response += taps[i] * as_sample<T>(d_pulse[n]);
                spread += power(taps[i] * as_sample<T>(d_pulse[n]));
            }
        }
        const T value = (as_sample<T>(outputs.values[k]) - d_symbols.centre) / d_symbols.scale;
        // Its phase against each rail of a staggered signal is not known, so there it is noise too.
        const float noise = width == 1 ? power(response) : spread;
        d_reached.push_back(width == 1 && !left.is_noise ? output{value, variances[k], response}
                                                         : output{value, variances[k] + noise, 0});
    }
    refit();
    for (std::ptrdiff_t k = from; k < to; ++k) {
        const output& better = d_reached[k - from];
        if (variances[k] < no_limit) {
            const float added = better.variance - variances[k];
            outputs.values[k] = better.value * d_symbols.scale + d_symbols.centre;
            outputs.reliability[k] /= 1 + power(8 * added / power(d_symbols.points.spacing()));
            outputs.variance[k] = std::min(better.variance, no_limit);
        }
    }
}

template <class T>
void blemish_repair<T>::refit() {
    // Decisions are wrong a few times in a thousand at this variance.
    const float decidable = power(d_symbols.points.spacing()) * dimensions<T> / 40;
    struct evidence {
        float precision = 0;
        T sum{};
    };
    std::vector<evidence> each(d_reached.size());
    evidence all{1, 0};
    const auto without = [&](std::size_t k) {
        const output& one = d_reached[k];
        const float precision = std::max(all.precision - each[k].precision, 1.0F);
        return output{one.value - one.response * (all.sum - each[k].sum) / precision,
                      one.variance + power(one.response) / precision, one.response};
    };
    // The outputs at the edge can be decided first, and each round opens the way inwards.
    for (int round = 0; round < 3; ++round) {
        for (std::size_t k = 0; k < d_reached.size(); ++k) {
            const output& one = d_reached[k];
            const output seen = without(k);
            const bool sure = seen.variance < decidable;
            const float weight = 1 / (one.variance + (sure ? 1e-6F : 1));
            const T error = one.value - (sure ? d_symbols.points.nearest(seen.value) : T{});
            const evidence own{weight * power(one.response),
                               weight * conjugate(one.response) * error};
            all = {all.precision + own.precision - each[k].precision,
                   all.sum + own.sum - each[k].sum};
            each[k] = own;
        }
    }
    for (std::size_t k = 0; k < d_reached.size(); ++k) {
        d_reached[k] = without(k);
    }
}

template class blemish_repair<float>;
template class blemish_repair<cfloat>;

} // namespace gr::correntropy::dsp
