// SPDX-License-Identifier: GPL-3.0-or-later
// Models of impulsive noise. A variance is that of the whole sample, real or complex.
#pragma once

#include <gnuradio/correntropy/parameters.h>

namespace gr::correntropy {

/// A small, reusable value: which noise to make, and with what parameters.
class CORRENTROPY_API noise_model : public parameter_set {
public:
    noise_model(const description& about, const std::vector<parameter_value>& values)
        : parameter_set(about, values) {}

    /// A copy with one parameter changed.
    noise_model with(const std::string& parameter, const parameter_value& value) const;
};

CORRENTROPY_API noise_model bernoulli_gaussian(double noise_variance = 0.001,
                                               double impulse_rate = 0.03,
                                               double impulse_variance = 50,
                                               std::complex<double> mean = 0);
CORRENTROPY_API noise_model class_a(double variance = 0.1, double impulsive_index = 0.03,
                                    double gaussian_ratio = 0.01);
CORRENTROPY_API noise_model alpha_stable(double alpha = 1.5, double scale = 0.02);
CORRENTROPY_API noise_model rung_sparks(double noise_variance = 0.001, double spark_rate = 0.005,
                                        double spark_energy = 1000, double bandwidth = 0.4,
                                        const std::string& response = "digital");
CORRENTROPY_API noise_model mains_sparks(double noise_variance = 0.001, double period = 480,
                                         double jitter = 0.02, double spark_energy = 1000,
                                         double bandwidth = 0.4,
                                         const std::string& response = "digital");
CORRENTROPY_API noise_model noise_bursts(double noise_variance = 0.001, double burst_rate = 2e-4,
                                         int burst_length = 200, double burst_variance = 50);

} // namespace gr::correntropy
