// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/array/aim.h"

#include "dsp/frontend/fourier.h"

#include <Eigen/Eigenvalues>

namespace gr::correntropy::dsp {
namespace {

using matrix = Eigen::MatrixXcd;

// A beam this much weaker than the inputs holds only their rounding.
constexpr double empty_share = 1e-7;
// Beams suit while each has no more than this coherence with another, and about unit power.
constexpr double most_coherence = 0.3;
constexpr double level_slack = 4;
// A delay is believed if the inputs then share this much of their power, and it takes away this
// share of what they did not.
constexpr double least_shared = 0.2;
constexpr double least_gain = 0.2;
constexpr int delay_bins = 256;
constexpr int delay_steps = 16; // a sample

/// Scaled, so that no level overflows.
struct covariance {
    std::vector<double> levels;
    matrix correlation;

    explicit covariance(const snapshots& inputs)
        : correlation(matrix::Zero(Eigen::Index(inputs.size()), Eigen::Index(inputs.size()))) {
        std::vector<excerpt> scaled;
        for (const signal& input : inputs) {
            levels.push_back(scaled.emplace_back(excerpt{input}).normalise());
        }
        for (Eigen::Index a = 0; a < correlation.rows(); ++a) {
            for (Eigen::Index b = 0; b <= a; ++b) {
                std::complex<double> sum;
                for (int n = 0; n < scaled[a].size(); ++n) {
                    sum += scaled[a].samples[n] * std::conj(scaled[b].samples[n]);
                }
                correlation(a, b) = sum / double(scaled[a].size());
                correlation(b, a) = std::conj(correlation(a, b));
            }
        }
    }

    /// Of two beams.
    std::complex<double> between(const signal& first, const signal& second) const {
        std::complex<double> sum;
        for (Eigen::Index a = 0; a < correlation.rows(); ++a) {
            for (Eigen::Index b = 0; b < correlation.rows(); ++b) {
                sum += std::complex<double>(first[a]) * levels[a] * correlation(a, b) * levels[b] *
                       std::complex<double>(std::conj(second[b]));
            }
        }
        return sum;
    }
};

bool is_empty(const signal& beam) {
    return std::all_of(beam.begin(), beam.end(), [](cfloat weight) { return weight == cfloat{}; });
}

} // namespace

beam_weights principal_beams(const snapshots& inputs) {
    const covariance measured(inputs);
    const Eigen::SelfAdjointEigenSolver<matrix> solved(measured.correlation);
    beam_weights beams;
    for (Eigen::Index beam = measured.correlation.rows() - 1; beam >= 0; --beam) {
        const auto direction = solved.eigenvectors().col(beam);
        const double strength = solved.eigenvalues()(beam);
        Eigen::Index largest = 0;
        direction.cwiseAbs2().maxCoeff(&largest);
        // Real inputs get real weights.
        const std::complex<double> turn = direction(largest) / std::abs(direction(largest));
        signal& weights = beams.emplace_back(inputs.size());
        for (Eigen::Index a = 0; a < direction.size() && strength > empty_share; ++a) {
            const bool is_live = measured.correlation(a, a).real() > 0.5;
            weights[a] = cfloat(is_live ? std::conj(direction(a)) * turn /
                                              (measured.levels[a] * std::sqrt(strength))
                                        : 0);
        }
    }
    return beams;
}

bool still_suit(const beam_weights& weights, const snapshots& inputs) {
    const beam_weights fresh = principal_beams(inputs);
    const covariance measured(inputs);
    for (std::size_t a = 0; a < weights.size(); ++a) {
        const double level = measured.between(weights[a], weights[a]).real();
        if (is_empty(weights[a]) != is_empty(fresh[a]) ||
            (!is_empty(weights[a]) && (level > level_slack || level * level_slack < 1))) {
            return false;
        }
        for (std::size_t b = 0; b < a; ++b) {
            if (power(measured.between(weights[a], weights[b])) >
                power(most_coherence) * level * measured.between(weights[b], weights[b]).real()) {
                return false;
            }
        }
    }
    return true;
}

double lateness(const signal& reference, const signal& input, int longest) {
    excerpt first{reference};
    excerpt second{input};
    first.normalise();
    second.normalise();
    const int size = std::max(power_of_two(first.size()), delay_bins);
    const signal first_spectrum = dft(first.samples, size);
    const signal second_spectrum = dft(second.samples, size);
    signal shared(std::size_t(delay_bins) * delay_steps);
    for (int k = -size / 2; k < size / 2; ++k) {
        bin(shared, (k + size) / (size / delay_bins) - delay_bins) +=
            bin(second_spectrum, k) * std::conj(bin(first_spectrum, k)) / float(size) /
            float(first.size());
    }
    const std::vector<float> match = powers(inverse_dft(shared));
    int best = 0;
    for (int lag = -longest * delay_steps; lag <= longest * delay_steps; ++lag) {
        best = bin(match, lag) > bin(match, best) ? lag : best;
    }
    if (bin(match, best) < least_shared ||
        bin(match, best) - match[0] < least_gain * (1 - match[0])) {
        return 0;
    }
    return (best + peak_offset(bin(match, best - 1), bin(match, best), bin(match, best + 1))) /
           delay_steps;
}

} // namespace gr::correntropy::dsp
