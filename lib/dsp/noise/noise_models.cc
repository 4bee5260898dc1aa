// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/core/checks.h"
#include "dsp/noise/ringing.h"

#include <gnuradio/correntropy/noise_models.h>

namespace gr::correntropy {
namespace {

constexpr auto real = parameter::kind::real;
constexpr double largest_variance = 1e24;
constexpr double largest_size = 1e12;

parameter background() {
    return {"noise_variance", "The background's variance.", real, 0, largest_variance};
}

/// `timing`, between the background and what each spark is like.
std::vector<parameter> spark_parameters(std::vector<parameter> timing) {
    timing.insert(timing.begin(), background());
    timing.insert(timing.end(),
                  {{"spark_energy", "The mean of a spark's power summed over its samples.", real, 0,
                    largest_variance},
                   {"bandwidth", "The filter's cutoff, in cycles a sample.", real,
                    dsp::filter_response::least_bandwidth, 0.5},
                   {"response",
                    "A linear-phase filter, or a sixth-order Butterworth.",
                    parameter::kind::choice,
                    0,
                    0,
                    {"digital", "analogue"}}});
    return timing;
}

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
        {background(),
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

noise_model rung_sparks(double noise_variance, double spark_rate, double spark_energy,
                        double bandwidth, const std::string& response) {
    static const description about{
        "rung_sparks",
        "Gaussian noise, plus sparks at random times that a radio's filter rings out.",
        spark_parameters({{"spark_rate", "Sparks a sample.", real, 0, 1}})};
    return {about, {noise_variance, spark_rate, spark_energy, bandwidth, response}};
}

noise_model mains_sparks(double noise_variance, double period, double jitter, double spark_energy,
                         double bandwidth, const std::string& response) {
    static const description about{
        "mains_sparks", "Gaussian noise, plus a rung spark in each half cycle of the mains.",
        spark_parameters(
            {{"period", "Samples a spark: the sample rate over 100 or 120.", real, 2, 1e9},
             {"jitter", "The share of the period over which each may be late.", real, 0, 1}})};
    return {about, {noise_variance, period, jitter, spark_energy, bandwidth, response}};
}

noise_model noise_bursts(double noise_variance, double burst_rate, int burst_length,
                         double burst_variance) {
    static const description about{
        "noise_bursts",
        "Gaussian noise, plus bursts of louder noise at random times.",
        {background(),
         {"burst_rate", "Bursts a sample.", real, 0, 1},
         {"burst_length", "The samples of each.", parameter::kind::integer, 1, 1e9},
         {"burst_variance", "The variance that a burst adds.", real, 0, largest_variance}}};
    return {about, {noise_variance, burst_rate, double(burst_length), burst_variance}};
}

} // namespace gr::correntropy
