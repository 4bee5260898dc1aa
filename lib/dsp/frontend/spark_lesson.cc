// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frontend/spark_lesson.h"

#include "dsp/frontend/pulse.h"

namespace gr::correntropy::dsp {
namespace {

// In symbols: the part of the pulse that counts, and the part over which a spark's errors show.
constexpr double pulse_reach = 6;
constexpr double error_reach = 3;

/// The pulse at instants `step` apart. Two turning phasors save its sines and cosines.
class pulse_run {
public:
    pulse_run(double rolloff, double step)
        : d_rolloff(rolloff), d_step(step), d_slow_turn(slow(step)), d_fast_turn(fast(step)) {}

    /// The weighted sum of samples, the first of which lies `t` symbols from the pulse's peak.
    std::complex<double> weigh(const cfloat* samples, int count, double t) const {
        std::complex<double> sum;
        auto slow_wave = slow(t);
        auto fast_wave = fast(t);
        for (int m = 0; m < count; ++m, t += d_step) {
            const double x = 4 * d_rolloff * t;
            const double below = M_PI * t * (1 - x * x);
            const double pulse = std::abs(below) < near_pole
                                     ? root_raised_cosine(t, d_rolloff)
                                     : (slow_wave.imag() + x * fast_wave.real()) / below;
            sum += pulse * std::complex<double>(samples[m]);
            slow_wave *= d_slow_turn;
            fast_wave *= d_fast_turn;
        }
        return sum;
    }

private:
    static constexpr double near_pole = 1e-4;

    std::complex<double> slow(double t) const {
        return std::polar(1.0, M_PI * t * (1 - d_rolloff));
    }
    std::complex<double> fast(double t) const {
        return std::polar(1.0, M_PI * t * (1 + d_rolloff));
    }

    double d_rolloff;
    double d_step;
    std::complex<double> d_slow_turn, d_fast_turn;
};

} // namespace

template <class T>
std::optional<typename shape_learner<T>::lesson>
lesson_from(const decided_rest& decided, float noise, double start, double sps, view<T> removed) {
    using learner = shape_learner<T>;
    const excerpt& rest = decided.rest;
    const double middle = start + learner::anchor / sps;
    const auto index_at = [&](double time) {
        return int(std::ceil((time - rest.start) / rest.step));
    };
    if (middle - pulse_reach < rest.start || middle + pulse_reach > rest.time(rest.size() - 1)) {
        return std::nullopt;
    }
    // Where much is left, some of the decisions are wrong too.
    const excerpt near{{rest.samples.begin() + index_at(middle - error_reach),
                        rest.samples.begin() + index_at(middle + error_reach)}};
    // A real signal has half its power in the mirror image, which the receiver does not see.
    const double weight =
        1 / (dimensions<T> * std::max<double>(noise, near.mean_power()) + least_power);
    const auto narrow = [](std::complex<double> value) {
        if constexpr (is_complex<T>) {
            return value;
        } else {
            return value.real();
        }
    };
    const auto wave = [](double cycles) { return std::complex<double>(phasor(cycles)); };

    typename learner::lesson found;
    const double frequency = decided.carrier.frequency_at(middle);
    for (int lag = 0; lag < learner::shape::length; ++lag) {
        const double size =
            weight * raised_cosine(lag / sps, decided.rolloff) / (rest.step * power(sps));
        found.precision.push_back(narrow(size * wave(frequency * lag / sps)));
    }
    found.blame.resize(learner::kept);
    const pulse_run pulse(decided.rolloff, rest.step);
    for (int n = 0; n < learner::kept; ++n) {
        const double time = start + n / sps;
        const int from = std::clamp(index_at(time - pulse_reach), 0, rest.size());
        const int to = std::min(index_at(time + pulse_reach), rest.size());
        const auto sum = pulse.weigh(rest.samples.data() + from, to - from, rest.time(from) - time);
        found.blame[n] = narrow(sum * wave(decided.carrier.phase_at(time)) * weight / sps);
        for (int k = std::max(n + 1 - learner::shape::length, 0);
             k < std::min(n + learner::shape::length, int(learner::kept)); ++k) {
            const wide<T> precision = found.precision[std::abs(n - k)];
            found.blame[n] += (n < k ? conjugate(precision) : precision) * wide<T>(removed[k]);
        }
    }
    return found;
}

template std::optional<shape_learner<float>::lesson> lesson_from(const decided_rest&, float, double,
                                                                 double, view<float>);
template std::optional<shape_learner<cfloat>::lesson> lesson_from(const decided_rest&, float,
                                                                  double, double, view<cfloat>);

} // namespace gr::correntropy::dsp
