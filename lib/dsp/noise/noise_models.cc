// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/core/checks.h"

#include <gnuradio/correntropy/noise_models.h>

namespace gr::correntropy {
namespace {

constexpr auto real = parameter::kind::real;
constexpr double largest_variance = 1e24;
constexpr double largest_size = 1e12;

} // namespace

noise_model noise_model::with(const std::string& parameter, const parameter_value& value) const {
    if (std::holds_alternative<std::monostate>(value)) {
        dsp::refuse(parameter, " must be a number");
    }
    noise_model changed = *this;
    changed.set(parameter, value);
    return changed;
}

noise_model bernoulli_gaussian(double noise_variance, double impulse_rate, double impulse_variance,
                               std::complex<double> mean) {
    static const description about{
        "bernoulli_gaussian",
        "Gaussian noise on every sample, plus Gaussian impulses on a random share of them.",
        {{"noise_variance", "The background's variance.", real, 0, largest_variance},
         {"impulse_rate", "The share of samples that are hit.", real, 0, 1},
         {"impulse_variance", "The variance that a hit adds.", real, 0, largest_variance},
         {"mean", "Added to every sample.", parameter::kind::complex, 0, largest_size}}};
    return {about, {noise_variance, impulse_rate, impulse_variance, mean}};
}

noise_model class_a(double variance, double impulsive_index, double gaussian_ratio) {
    static const description about{
        "class_a",
        "Middleton class A: Gaussian noise from a Poisson number of sources on each sample.",
        {{"variance", "The total variance.", real, 0, largest_variance},
         {"impulsive_index", "A, the mean number of sources.", real, 1e-9, 1e6},
         {"gaussian_ratio", "Gamma, the background's power over the impulses'.", real, 0, 1e9}}};
    return {about, {variance, impulsive_index, gaussian_ratio}};
}

noise_model alpha_stable(double alpha, double scale) {
    static const description about{
        "alpha_stable",
        "Symmetric alpha-stable noise, isotropic when complex.",
        {{"alpha", "The exponent: 2 is Gaussian, 1 is Cauchy.", real, 0.1, 2},
         {"scale", "Each axis has the characteristic function exp(-|scale t|^alpha).", real, 0,
          largest_size}}};
    return {about, {alpha, scale}};
}

} // namespace gr::correntropy
