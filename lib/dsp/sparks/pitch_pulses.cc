// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sparks/pitch_pulses.h"

namespace gr::correntropy::dsp {
namespace {

constexpr int ringing = 32; // samples after a pulse that may still stand out
constexpr int shortest_period = 16;
// A spark has died down after this many samples, where a pulse still has this share of its energy.
constexpr int spark_length = 6;
constexpr float least_ringing = 0.03F;
// No pulse has this many times the power of all that came in the period before.
constexpr float steepest_onset = 120;
// A pulse leaves the signal louder than it found it, by this share of its own energy.
constexpr float least_rise = 0.1F;
// Ringing can be predicted, and a second spark cannot.
constexpr float most_unpredicted = 0.3F;
// Among many sparks a few look like pulses, but in speech most peaks do. While they do not, only
// one peak in `duty` is looked at.
constexpr float least_share = 0.3F;
// Above this share, a peak that is not plainly an impulse is taken for a pulse that is out of step.
constexpr float sure_share = 0.5F;
constexpr float share_memory = 24;
constexpr int duty = 4;
// An impulse explains at least as much of the prediction error as a pulse would.
constexpr float impulse_share = 0.9F;
// The next pulse is this alike, as a squared correlation, and no weaker than by this ratio.
constexpr float least_likeness = 0.5F;
constexpr float widest_ratio = 16;

} // namespace

template <class T>
pitch_pulses<T>::pitch_pulses(const array_ops<T>& ops)
    : d_ops(&ops), d_samples(longest_period + look_ahead), d_errors(d_samples.size()),
      d_taps(order + 1), d_zeroed(d_samples.size()) {}

template <class T>
void pitch_pulses<T>::load(view<T> x, T mean, view<T> cleaned) {
    const int count = d_samples.size();
    d_ops->normalise(x - longest_period, count, mean, 1, no_limit, d_samples.all(), d_zeroed.all());
    (d_samples.all() + (longest_period - recent)).copy_from(cleaned - recent, recent + look_ahead);
    const auto found = fit_prediction<order, T>(*d_ops, d_samples.all() + count / 2);
    for (int j = 0; j <= order; ++j) {
        d_taps.set(order - j, found.taps[j]);
    }
    d_errors.clear();
    d_ops->filter(d_samples.all(), d_taps.all(), order + 1, d_errors.all() + order, count - order);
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
    const float own = d_ops->energy(x + at, ringing);
    for (int other = 1; other + ringing <= x.size(); ++other) {
        // A pulse may fall between two samples.
        const float size = power(d_errors[other]) +
                           std::max(power(d_errors[other - 1]), power(d_errors[other + 1]));
        if (std::abs(other - at) >= shortest_period && size * widest_ratio > power(d_errors[at]) &&
            power(d_ops->dot(x + at, x + other, ringing) / own) >
                least_likeness * d_ops->energy(x + other, ringing) / own) {
            return true;
        }
    }
    return false;
}

template <class T>
bool pitch_pulses<T>::is_impulse(int at) const {
    int pulse = at;
    for (int other = at - ringing; other <= at + 1; ++other) {
        pulse = power(d_errors[other]) > power(d_errors[pulse]) ? other : pulse;
    }
    // An impulse just before could show its largest error here too.
    float explained = as_impulse(at);
    for (int other = pulse - order; other <= pulse; ++other) {
        explained = std::max(explained, as_impulse(other));
    }
    return explained >= impulse_share * power(d_errors[pulse]);
}

template <class T>
bool pitch_pulses<T>::holds(view<T> x, T mean, view<T> cleaned) {
    const auto energy = [&](int first, int count) { return d_ops->energy(cleaned + first, count); };
    const float after = energy(spark_length, ringing);
    const float own = energy(-spark_length, 2 * spark_length);
    bool is_pulse = false;
    bool is_spared = false;
    if (after > least_ringing * own && (d_share >= least_share || ++d_calls % duty == 0)) {
        load(x, mean, cleaned);
        const int at = longest_period;
        if (is_impulse(at)) {
            return false;
        }
        const auto peak = [this](int first, int count) {
            return d_ops->moments(d_samples.all() + first, count, 0, no_limit).largest;
        };
        if (peak(at, ringing) > steepest_onset * peak(0, at - spark_length)) {
            return false;
        }
        const float unpredicted = d_ops->energy(d_errors.all() + (at + spark_length), ringing);
        is_pulse = unpredicted < most_unpredicted * after &&
                   after - energy(-spark_length - ringing, ringing) > least_rise * own &&
                   recurs(at);
        is_spared = d_share >= (is_pulse ? least_share : sure_share);
    }
    d_share += (float(is_pulse) - d_share) / share_memory;
    return is_spared;
}

template class pitch_pulses<float>;
template class pitch_pulses<cfloat>;

} // namespace gr::correntropy::dsp
