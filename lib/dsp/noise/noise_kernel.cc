// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/noise/noise_kernel.h"

#include "dsp/core/checks.h"

#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>

namespace gr::correntropy::dsp {
namespace {

using generator = xoroshiro128p_prng;

/// Strictly between 0 and 1.
double uniform(generator& random) { return (double(random() >> 12U) + 0.5) * 0x1p-52; }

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

} // namespace

template <class T>
noise_kernel<T>::noise_kernel(const noise_model& model, std::uint64_t seed)
    : d_model(model), d_seed(seed), d_random(seed) {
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
    d_erased = 0;
}

template <class T>
void noise_kernel<T>::process(const T* input, std::size_t count, T* output) {
    if (d_model.name() == "class_a") {
        add(input, count, output, class_a_deviation(d_model, dimensions<T>));
    } else if (d_model.name() == "alpha_stable") {
        add(input, count, output, stable_deviation(d_model));
    } else {
        add(input, count, output, bernoulli_deviation(d_model, dimensions<T>));
    }
}

template <class T>
template <class Deviation>
void noise_kernel<T>::add(const T* input, std::size_t count, T* output, Deviation deviation) {
    // A ziggurat, which unlike the standard library's is the same everywhere and keeps no state.
    boost::random::normal_distribution<float> gaussian;
    generator random = d_random;
    for (std::size_t i = 0; i < count; ++i) {
        T sample = input[i];
        if (!usable(sample)) {
            sample = T{};
            ++d_erased;
        }
        const float size = deviation(random);
        const float re = gaussian(random);
        const float im = is_complex<T> ? gaussian(random) : 0;
        output[i] = sample + (d_mean + size * as_sample<T>({re, im}));
    }
    d_random = random;
}

template class noise_kernel<float>;
template class noise_kernel<cfloat>;

} // namespace gr::correntropy::dsp
