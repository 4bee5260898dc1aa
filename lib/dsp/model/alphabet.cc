// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/model/alphabet.h"

#include <numeric>

namespace gr::correntropy::dsp {
namespace {

constexpr int trial_samples = 4096;
constexpr double golden = 0.6180339887498949; // its multiples fill [0, 1) evenly

double fraction(double value) { return value - std::floor(value); }

template <class T>
T mean_of(const std::vector<T>& points) {
    return std::accumulate(points.begin(), points.end(), T{}) / float(points.size());
}

template <class T>
T mean_square(const std::vector<T>& points) {
    return std::inner_product(points.begin(), points.end(), points.begin(), T{}) /
           float(points.size());
}

template <class T>
float spread_of(const std::vector<T>& points, T centre) {
    double total = 0;
    for (const T point : points) {
        total += power(point - centre);
    }
    return float(std::sqrt(total / double(points.size())));
}

template <class T>
std::vector<cfloat> standardised(const std::vector<T>& points, T centre, float scale) {
    std::vector<cfloat> moved;
    moved.reserve(points.size());
    for (const T point : points) {
        moved.emplace_back((point - centre) / scale);
    }
    return moved;
}

template <class T>
int symmetry_of(const constellation<T>& set) {
    for (int order = is_complex<T> ? 64 : 2; order > 1; --order) {
        const T turn = as_sample<T>(std::polar(1.0F, float(2 * M_PI / order)));
        const auto lands = [&](T point) {
            return power(set.nearest(point * turn) - point * turn) < power(set.spacing() / 50);
        };
        if (std::all_of(set.points().begin(), set.points().end(), lands)) {
            return order;
        }
    }
    return 1;
}

/// The best score of unit-power `samples` over the gains that a fit could settle on.
template <class T>
float best_score(const alphabet<T>& symbols, const std::vector<T>& samples) {
    const array_ops<T>& ops = array_ops<T>::current();
    const int count = int(samples.size());
    buffer<T> unit(count);
    buffer<T> y(count);
    buffer<T> nearest(count);
    buffer<float> unused(count);
    ops.split(samples.data(), count, unit.all());
    float best = 0;
    for (const float gain : {0.8F, 0.9F, 1.0F, 1.1F}) {
        ops.scale(gain, unit.all(), y.all(), count);
        symbol_ops<T>::current().decide(symbols.points, y.all(), count, nearest.all(), {});
        const auto sums = symbol_ops<T>::current().weigh(y.all(), nearest.all(), {}, count,
                                                         symbols.widths(1), unused.all());
        best = std::max(best, sums.score / float(count));
    }
    return best;
}

} // namespace

template <class T>
std::vector<T> reference_noise(int count) {
    // Box and Muller's transform, of two sequences that fill the unit square evenly.
    constexpr double plastic = 1.324717957244746;
    std::vector<T> noise(count);
    for (int k = 0; k < count; ++k) {
        const double size = -std::log(1 - fraction(0.5 + k / plastic)) * 2 / dimensions<T>;
        const double angle = 2 * M_PI * fraction(0.5 + k / (plastic * plastic));
        noise[k] = as_sample<T>(cfloat(std::polar(std::sqrt(size), angle)));
    }
    return noise;
}

template <class T>
alphabet<T>::alphabet(const constellation<T>& given)
    : centre(mean_of(given.points())), scale(spread_of(given.points(), centre)),
      points(standardised(given.points(), centre, scale)), symmetry(symmetry_of(points)),
      impropriety(is_complex<T> ? power(mean_square(points.points())) : 0),
      noise_score(best_score(*this, reference_noise<T>(trial_samples))) {
    std::vector<T> uniform;
    std::vector<T> spinning;
    for (int k = 0; k < trial_samples; ++k) {
        const float share = (float(k) + 0.5F) / trial_samples;
        if constexpr (is_complex<T>) {
            const cfloat turn = std::polar(1.0F, float(2 * M_PI * fraction(k * golden)));
            uniform.push_back(turn * std::sqrt(2 * share));
            spinning.push_back(turn * std::abs(points.points()[k % points.points().size()]));
        } else {
            uniform.push_back(std::sqrt(3.0F) * (2 * share - 1));
        }
    }
    impostor_score = std::max(noise_score, best_score(*this, uniform));
    if constexpr (is_complex<T>) {
        impostor_score = std::max(impostor_score, best_score(*this, spinning));
    }
}

template struct alphabet<float>;
template struct alphabet<cfloat>;
template std::vector<float> reference_noise(int);
template std::vector<cfloat> reference_noise(int);

} // namespace gr::correntropy::dsp
