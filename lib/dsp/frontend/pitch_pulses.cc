// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frontend/pitch_pulses.h"

namespace gr::correntropy::dsp {
namespace {

constexpr int ringing = 32; // samples after a pulse that may still stand out
constexpr int shortest_period = 16;
// An impulse explains at least as much of the prediction error as a pulse would.
constexpr float impulse_share = 0.9F;
// The next pulse is this alike, as a squared correlation, and no weaker than by this ratio.
constexpr float least_likeness = 0.5F;
constexpr float widest_ratio = 16;

} // namespace

template <class T>
pitch_pulses<T>::pitch_pulses(const array_ops<T>& ops, int frame)
    : d_ops(ops), d_frame(frame), d_samples(longest_period + 2 * frame), d_errors(d_samples.size()),
      d_taps(order + 1), d_erased(d_samples.size()) {}

template <class T>
void pitch_pulses<T>::load(const sample_store<T>& input, symbol_index first, T mean) {
    const int count = d_samples.size();
    d_ops.normalise(input.read(0, first - longest_period, count), count, mean, 1, no_limit,
                    d_samples.all(), d_erased.all());
    const auto found =
        fit_prediction<order, T>(d_ops, d_samples.all() + (longest_period - d_frame));
    for (int j = 0; j <= order; ++j) {
        d_taps.set(order - j, found.taps[j]);
    }
    d_errors.clear();
    d_ops.filter(d_samples.all(), d_taps.all(), order + 1, d_errors.all() + order, count - order);
}

/// The prediction error's energy that changing this one sample would take away.
template <class T>
float pitch_pulses<T>::as_impulse(int at) const {
    T match{};
    float energy = 0;
    for (int j = 0; j <= order; ++j) {
        match += d_errors[at + j] * conjugate(d_taps[order - j]);
        energy += power(d_taps[j]);
    }
    return power(match) / energy;
}

template <class T>
bool pitch_pulses<T>::recurs(int at) const {
    const view<T> x = d_samples.all();
    const float own = d_ops.energy(x + at, ringing);
    for (int other = 1; other + ringing <= x.size(); ++other) {
        // A pulse may fall between two samples.
        const float size = power(d_errors[other]) +
                           std::max(power(d_errors[other - 1]), power(d_errors[other + 1]));
        if (std::abs(other - at) >= shortest_period && size * widest_ratio > power(d_errors[at]) &&
            power(d_ops.dot(x + at, x + other, ringing) / own) >
                least_likeness * d_ops.energy(x + other, ringing) / own) {
            return true;
        }
    }
    return false;
}

template <class T>
bool pitch_pulses<T>::holds(int k) const {
    const int at = longest_period + k;
    if (d_erased[at] > 0) {
        return false;
    }
    int pulse = at;
    for (int other = at - ringing; other <= at + 1; ++other) {
        pulse = power(d_errors[other]) > power(d_errors[pulse]) ? other : pulse;
    }
    // An impulse just before could show its largest error here too.
    float explained = as_impulse(at);
    for (int other = pulse - order; other <= pulse; ++other) {
        explained = std::max(explained, as_impulse(other));
    }
    return explained < impulse_share * power(d_errors[pulse]) && recurs(pulse);
}

template class pitch_pulses<float>;
template class pitch_pulses<cfloat>;

} // namespace gr::correntropy::dsp
