// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/paths/gain_regression.h"

#include "dsp/core/hermitian.h"

#include <numeric>

namespace gr::correntropy::dsp {
namespace {

using cdouble = std::complex<double>;

constexpr std::size_t most_shapes = 12;
// For all paths, since the work grows as the cube of this.
constexpr std::size_t most_terms = 40;
// What the shapes leave out of a path may add this share to the noise, at the worst knot.
constexpr double left_out = 0.03;
// The sums were rounded to floats.
constexpr double rounding = 1e-6;

/// Courses in time whose weighted sum, with independent weights of variance 1, is a fading gain.
/// They are the pivoted Cholesky factor of its correlation.
struct time_shapes {
    int knots;
    std::vector<double> values; // [shape][knot]
    std::vector<double> rest;   // the greatest variance that is left before each

    time_shapes(int count, double cycles_a_knot, double least_rest) : knots(count) {
        values.reserve(most_shapes * knots);
        rest.reserve(most_shapes);
        std::vector<double> correlation(knots);
        for (int lag = 0; lag < knots; ++lag) {
            correlation[lag] = std::exp(-power(two_pi * cycles_a_knot * lag) / 2);
        }
        std::vector<double> left(knots, 1);
        for (int pivot = knots / 2;
             rest.empty() || (left[pivot] > least_rest && rest.size() < most_shapes);
             pivot = int(std::max_element(left.begin(), left.end()) - left.begin())) {
            const int shape = int(rest.size());
            rest.push_back(left[pivot]);
            const double scale = 1 / std::sqrt(left[pivot]);
            for (int k = 0; k < knots; ++k) {
                double value = correlation[std::abs(k - pivot)];
                for (int earlier = 0; earlier < shape; ++earlier) {
                    value -= at_knots(earlier)[k] * at_knots(earlier)[pivot];
                }
                values.push_back(value * scale);
                left[k] -= power(values.back());
            }
        }
    }

    const double* at_knots(std::size_t shape) const { return &values[shape * knots]; }
    double in_segment(int shape, int segment) const {
        return (at_knots(shape)[segment] + at_knots(shape)[segment + 1]) / 2;
    }
};

/// The share of each path's power that may be left out.
std::vector<double> tolerances(const segment_sums& sums, const std::vector<float>& powers) {
    std::vector<double> shares;
    for (int p = 0; p < sums.paths; ++p) {
        float precision = 0;
        for (int segment = 0; segment < sums.segments; ++segment) {
            precision = std::max(precision, sums.gram_at(segment, p, p).real());
        }
        shares.push_back(left_out * sums.length / (powers[p] * precision + 1e-30));
    }
    return shares;
}

/// The normal equations for the shapes' weights, solved.
struct regression {
    struct term {
        int path;
        int shape;
        double scale;
    };

    std::vector<double> tolerated;
    time_shapes shapes;
    std::vector<term> terms;
    hermitian<cdouble> normal;
    std::vector<cdouble> match, weights;

    regression(const segment_sums& sums, const std::vector<float>& powers, double spread)
        : tolerated(tolerances(sums, powers)),
          shapes(sums.segments + 1, spread * sums.length,
                 *std::min_element(tolerated.begin(), tolerated.end())) {
        for (double slack = 1; terms.empty() || terms.size() > most_terms; slack *= 4) {
            choose_terms(powers, slack);
        }
        const int size = int(terms.size());
        normal.reset(size);
        match.resize(size);
        // Each pair of terms sums its paths' products over the segments, along both its courses.
        const int segments = sums.segments;
        std::vector<double> courses(std::size_t(size) * segments);
        std::vector<cdouble> products(segments);
        const auto along = [&](int a) {
            const double* const course = &courses[std::size_t(a) * segments];
            return std::inner_product(products.begin(), products.end(), course, cdouble{});
        };
        for (int a = 0; a < size; ++a) {
            const auto [path, shape, scale] = terms[a];
            double* const course = &courses[std::size_t(a) * segments];
            for (int segment = 0; segment < segments; ++segment) {
                course[segment] = scale * shapes.in_segment(shape, segment);
                products[segment] = sums.match[segment * sums.paths + path];
            }
            match[a] = along(a);
            for (int b = 0; b <= a; ++b) {
                for (int segment = 0; segment < segments && terms[b].shape == 0; ++segment) {
                    products[segment] =
                        course[segment] * cdouble(sums.gram_at(segment, path, terms[b].path));
                }
                normal(a, b) = along(b);
            }
        }
        for (int a = 0; a < size; ++a) {
            normal(a, a) += 1 + rounding * normal(a, a).real();
        }
        normal.factor();
        weights = match;
        normal.solve(weights.data());
    }

    double evidence() {
        double total = -normal.log_determinant();
        for (std::size_t a = 0; a < terms.size(); ++a) {
            total += (std::conj(match[a]) * weights[a]).real();
        }
        return total;
    }

    void choose_terms(const std::vector<float>& powers, double slack) {
        terms.clear();
        terms.reserve(most_terms);
        for (int p = 0; p < int(powers.size()); ++p) {
            for (int j = 0; j < int(shapes.rest.size()); ++j) {
                if (j == 0 || shapes.rest[j] > slack * (tolerated[p] + 1e-30)) {
                    terms.push_back({p, j, std::sqrt(powers[p])});
                }
            }
        }
    }
};

} // namespace

double spread_evidence(const segment_sums& sums, const std::vector<float>& powers, double spread) {
    return regression(sums, powers, spread).evidence();
}

path_gains regress_gains(const segment_sums& sums, const std::vector<float>& powers, double spread,
                         const signal& overlap) {
    regression fit(sums, powers, spread);
    const int size = int(fit.terms.size());
    const int knots = sums.segments + 1;
    const std::size_t shapes = fit.shapes.rest.size();

    path_gains found{std::vector<signal>(sums.paths, signal(knots)), std::vector<float>(sums.paths),
                     std::vector<float>(sums.paths), std::vector<float>(knots), fit.evidence()};
    std::vector<cdouble> covariance;               // one column
    std::vector<double> by_shape(shapes * shapes); // the covariance, summed over the paths
    for (int a = 0; a < size; ++a) {
        const auto [path, shape, scale] = fit.terms[a];
        covariance.assign(size, 0);
        covariance[a] = 1;
        fit.normal.solve(covariance.data());
        for (int k = 0; k < knots; ++k) {
            found.knots[path][k] +=
                cfloat(fit.weights[a] * (scale * fit.shapes.at_knots(shape)[k]));
        }
        found.freedom[path] += float(1 - covariance[a].real());
        found.power_ratio[path] += float(power(fit.weights[a]));
        for (int b = 0; b < size; ++b) {
            const regression::term& other = fit.terms[b];
            by_shape[shape * shapes + other.shape] +=
                scale * other.scale *
                (cdouble(overlap[path * sums.paths + other.path]) * covariance[b]).real();
        }
    }
    for (int p = 0; p < sums.paths; ++p) {
        found.power_ratio[p] /= found.freedom[p] + 1e-6F;
    }
    for (std::size_t pair = 0; pair < by_shape.size(); ++pair) {
        const double* const one = fit.shapes.at_knots(pair / shapes);
        const double* const other = fit.shapes.at_knots(pair % shapes);
        for (int k = 0; k < knots; ++k) {
            found.doubt[k] += float(by_shape[pair] * one[k] * other[k]);
        }
    }
    return found;
}

} // namespace gr::correntropy::dsp
