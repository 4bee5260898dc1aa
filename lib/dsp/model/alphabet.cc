// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/model/alphabet.h"

#include <numeric>

namespace gr::correntropy::dsp {
namespace {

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

template <class T>
shaping shaping_with(const std::vector<T>& points, float exponent) {
    double total = 0;
    double energy = 0;
    for (const T point : points) {
        const double weight = std::exp(-double(exponent) * power(point));
        total += weight;
        energy += weight * power(point);
    }
    return {exponent, float(total), float(energy / total)};
}

/// Each is so little weaker than the last that a gain between them still hits the points.
template <class T>
std::vector<shaping> shapings_of(const constellation<T>& set) {
    constexpr float weakest = 0.28F;
    constexpr float steepest = 2.5F * dimensions<T>;
    constexpr int exponents = 100;
    const float step = std::clamp(1 - 0.4F * set.spacing(), 0.8F, 0.94F);
    std::vector<shaping> all{shaping_with(set.points(), 0)};
    for (int n = 1; n <= exponents && all.back().power > weakest; ++n) {
        const shaping next = shaping_with(set.points(), steepest * float(n) / exponents);
        // With the outer points all but gone, what is left is a smaller constellation.
        if (next.exponent * power(set.spacing()) < 0.6F && next.power < step * all.back().power) {
            all.push_back(next);
        }
    }
    return all;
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
      line(impropriety > 0.99F ? T(std::sqrt(mean_square(points.points()))) : T{}),
      shapings(shapings_of(points)) {}

template struct alphabet<float>;
template struct alphabet<cfloat>;
template std::vector<float> reference_noise(int);
template std::vector<cfloat> reference_noise(int);

} // namespace gr::correntropy::dsp
