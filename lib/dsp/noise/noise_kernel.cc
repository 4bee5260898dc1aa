// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/noise/noise_kernel.h"

#include "dsp/core/checks.h"

#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>

#include <utility>

namespace gr::correntropy::dsp {
namespace {

using generator = xoroshiro128p_prng;

/// Strictly between 0 and 1.
double uniform(generator& random) { return (double(random() >> 12U) + 0.5) * 0x1p-52; }

/// With a variance of 1 on each axis.
template <class T>
T gaussian(generator& random) {
    // A ziggurat, which unlike the standard library's is the same everywhere and keeps no state.
    boost::random::normal_distribution<float> normal;
    const float re = normal(random);
    const float im = is_complex<T> ? normal(random) : 0;
    return as_sample<T>({re, im});
}

// Each of these draws the deviation of one axis.

class bernoulli_deviation {
public:
    bernoulli_deviation(const noise_model& model, int axes)
        : d_rate(model.number("impulse_rate")),
          d_quiet(float(std::sqrt(model.number("noise_variance") / axes))),
          d_hit(float(std::sqrt(
              (model.number("noise_variance") + model.number("impulse_variance")) / axes))) {}

    float operator()(generator& random) const { return uniform(random) < d_rate ? d_hit : d_quiet; }

private:
    double d_rate;
    float d_quiet;
    float d_hit;
};

class class_a_deviation {
public:
    class_a_deviation(const noise_model& model, int axes)
        : d_sources(model.number("impulsive_index")) {
        const double ratio = model.number("gaussian_ratio");
        const double impulsive = model.number("variance") / (axes * (1 + ratio));
        d_background = float(impulsive * ratio);
        d_each = float(impulsive / d_sources.mean());
    }

    float operator()(generator& random) const {
        return std::sqrt(d_background + d_each * float(d_sources(random)));
    }

private:
    boost::random::poisson_distribution<int> d_sources;
    float d_background = 0;
    float d_each = 0;
};

/// A Gaussian is alpha-stable if its variance is positive stable with half that exponent, which
/// Kanter's formula draws.
class stable_deviation {
public:
    explicit stable_deviation(const noise_model& model)
        : d_exponent(float(model.number("alpha") / 2)),
          d_scale(float(model.number("scale") * std::sqrt(2.0))) {}

    float operator()(generator& random) const {
        const float a = d_exponent;
        if (a == 1) {
            return d_scale;
        }
        const double turn = uniform(random);
        const auto angle = float(M_PI * turn);
        // The far tail comes from angles near pi, where a float is too coarse.
        const float sine = std::sin(float(M_PI * std::min(turn, 1 - turn)));
        const auto exponential = float(-std::log(uniform(random)));
        const float tail = std::log(std::sin((1 - a) * angle) / (sine * exponential));
        const float body = std::sqrt(std::sin(a * angle) / sine);
        constexpr float largest_log = 40;
        const float size =
            d_scale * body * std::exp(std::min(tail * (1 - a) / (2 * a), largest_log));
        return std::min(size, largest_sample / 100);
    }

private:
    float d_exponent;
    float d_scale;
};

class burst_deviation {
public:
    /// `left` counts down the samples of the present burst.
    burst_deviation(const noise_model& model, int axes, int& left)
        : d_rate(model.number("burst_rate")), d_length(int(model.number("burst_length"))),
          d_quiet(float(std::sqrt(model.number("noise_variance") / axes))),
          d_loud(float(
              std::sqrt((model.number("noise_variance") + model.number("burst_variance")) / axes))),
          d_left(left) {}

    float operator()(generator& random) const {
        d_left = uniform(random) < d_rate ? d_length : std::clamp(d_left - 1, 0, d_length);
        return d_left > 0 ? d_loud : d_quiet;
    }

private:
    double d_rate;
    int d_length;
    float d_quiet;
    float d_loud;
    int& d_left;
};

} // namespace

template <class T>
noise_kernel<T>::noise_kernel(const noise_model& model, std::uint64_t seed)
    : d_model(model), d_seed(seed), d_random(seed), d_spark_random(~seed) {
    set_model(model);
}

template <class T>
void noise_kernel<T>::set_model(const noise_model& model) {
    const parameter_value mean = model.has("mean") ? model.value("mean") : 0.0;
    const auto* complex_mean = std::get_if<std::complex<double>>(&mean);
    if (complex_mean != nullptr && !is_complex<T>) {
        refuse("mean must be real on a float block, got ", *complex_mean, "; use the _cc block");
    }
    d_mean = as_sample<T>(cfloat(complex_mean != nullptr ? *complex_mean : std::get<double>(mean)));
    d_model = model;
}

template <class T>
void noise_kernel<T>::reset() {
    d_random.seed(d_seed);
    d_spark_random.seed(~d_seed);
    d_ringing = {};
    d_since_due = 0;
    d_lateness = -1;
    d_burst_left = 0;
    d_erased = 0;
}

template <class T>
void noise_kernel<T>::process(const T* input, std::size_t count, T* output) {
    if (d_model.name() == "class_a") {
        add(input, count, output, class_a_deviation(d_model, dimensions<T>));
    } else if (d_model.name() == "alpha_stable") {
        add(input, count, output, stable_deviation(d_model));
    } else if (d_model.name() == "noise_bursts") {
        add(input, count, output, burst_deviation(d_model, dimensions<T>, d_burst_left));
    } else if (d_model.has("spark_energy")) {
        const auto quiet = float(std::sqrt(d_model.number("noise_variance") / dimensions<T>));
        add(input, count, output, [quiet](generator& /*random*/) { return quiet; });
        d_model.has("period") ? add_mains_sparks(count, output) : add_random_sparks(count, output);
    } else {
        add(input, count, output, bernoulli_deviation(d_model, dimensions<T>));
    }
}

template <class T>
void noise_kernel<T>::add_random_sparks(std::size_t count, T* output) {
    add_sparks(count, output, [this, rate = d_model.number("spark_rate")] {
        const double draw = uniform(d_spark_random);
        return draw < rate ? std::optional(draw / rate) : std::nullopt;
    });
}

template <class T>
void noise_kernel<T>::add_mains_sparks(std::size_t count, T* output) {
    const double period = d_model.number("period");
    // A spark comes at least a sample before the next is due.
    const double latest = std::min(d_model.number("jitter") * period, period - 1);
    add_sparks(count, output, [&]() -> std::optional<double> {
        std::optional<double> age;
        if (++d_since_due >= period) {
            d_since_due = std::fmod(d_since_due, period);
            d_lateness = latest * uniform(d_spark_random);
        }
        if (d_lateness >= 0 && d_since_due >= d_lateness) {
            age = std::min(d_since_due - std::exchange(d_lateness, -1), 1.0);
        }
        return age;
    });
}

/// `age_of_spark` is asked at each sample how long before it a spark came, if one did.
template <class T>
template <class Age>
void noise_kernel<T>::add_sparks(std::size_t count, T* output, Age age_of_spark) {
    const filter_response response(std::get<std::string>(d_model.value("response")),
                                   d_model.number("bandwidth"));
    const auto size = float(std::sqrt(d_model.number("spark_energy") / dimensions<T>));
    for (std::size_t i = 0; i < count; ++i) {
        if (const std::optional<double> age = age_of_spark()) {
            d_ringing.strike(response, *age, size * gaussian<T>(d_spark_random));
        }
        output[i] += d_ringing.next();
    }
}

template <class T>
template <class Deviation>
void noise_kernel<T>::add(const T* input, std::size_t count, T* output, Deviation deviation) {
    generator random = d_random;
    for (std::size_t i = 0; i < count; ++i) {
        T sample = input[i];
        if (!usable(sample)) {
            sample = T{};
            ++d_erased;
        }
        const float size = deviation(random);
        output[i] = sample + (d_mean + size * gaussian<T>(random));
    }
    d_random = random;
}

template class noise_kernel<float>;
template class noise_kernel<cfloat>;

} // namespace gr::correntropy::dsp
