// SPDX-License-Identifier: GPL-3.0-or-later
// The loops that compare outputs with a constellation, against sums over every point.
#include "dsp/detect/soft_bits.h"
#include "dsp/detect/trial_ops.h"
#include "signals.h"

using namespace gr::correntropy;
using namespace gr::correntropy::dsp;

namespace {

constexpr int count = 45; // not a whole number of vectors

template <class T>
std::vector<const char*> names() {
    return dsp::is_complex<T> ? std::vector{"bpsk", "qpsk", "64qam", "16apsk"}
                              : std::vector{"bpsk", "8pam"};
}

template <class T>
buffer<T> outputs_near(const alphabet<T>& symbols, float noise) {
    const std::vector<T>& points = symbols.points.points();
    const dsp::link<T> air(count, {1}, std::sqrt(noise), 3, {points.begin(), points.end()});
    buffer<T> y(count);
    array_ops<T>::current().split(air.received.data(), count, y.all());
    return y;
}

/// The density of `y` as point `m`, times that point's prior.
template <class T>
double joint(const output_law<T>& law, T y, std::size_t m) {
    const T point = law.points.points()[m];
    return std::exp(-law.prior.exponent * power(point) -
                    half_dimensions<T> * double(power(y - point)) / law.noise) /
           law.prior.total / std::pow(law.noise, half_dimensions<T>);
}

template <class T>
void check_comparison(const output_law<T>& law, view<T> y) {
    buffer<T> symbols(count);
    buffer<float> weights(count);
    buffer<float> ratios(count);
    const auto sums = symbol_ops<T>::current().compare(
        law, y, {}, count, {symbols.all(), weights.all(), ratios.all()});
    double evidence = 0;
    double squares = 0;
    for (int k = 0; k < count; ++k) {
        double total = 0;
        double spread = 0;
        wide<T> mean = 0;
        for (std::size_t m = 0; m < law.points.points().size(); ++m) {
            total += joint(law, y[k], m);
            mean += joint(law, y[k], m) * wide<T>(law.points.points()[m]);
            spread += joint(law, y[k], m) * power(y[k] - law.points.points()[m]);
        }
        const double reference = law.prior.power + law.noise;
        const double ratio = total * std::pow(reference, half_dimensions<T>) *
                             std::exp(half_dimensions<T> * power(y[k]) / reference);
        const double likelihood = outlier_share + (1 - outlier_share) * ratio;
        CHECK(std::abs(wide<T>(symbols[k]) - mean / total) < 2e-3);
        CHECK(ratios[k] == doctest::Approx(ratio).epsilon(2e-3));
        CHECK(weights[k] == doctest::Approx(1 - outlier_share / likelihood).epsilon(1e-3));
        evidence += std::log(likelihood);
        squares += weights[k] * spread / total;
    }
    CHECK(sums.evidence == doctest::Approx(evidence).epsilon(2e-3));
    CHECK((sums.error_power + sums.uncertainty) / squares == doctest::Approx(1).epsilon(2e-3));
}

template <class T>
double exact_ratio(const output_law<T>& law, T y, int place) {
    double sides[2] = {};
    for (std::size_t m = 0; m < law.points.points().size(); ++m) {
        sides[m >> place & 1U] += joint(law, y, m);
    }
    return std::log(sides[1] / sides[0]);
}

} // namespace

TEST_CASE_TEMPLATE("soft decisions and evidence follow the law", T, float, cfloat) {
    on_every_target([] {
        for (const char* name : names<T>()) {
            CAPTURE(name);
            const alphabet<T> symbols{constellation<T>(constellation_points(name))};
            for (const float share : {0.004F, 0.2F}) {
                const float noise = share * power(symbols.points.spacing());
                const buffer<T> y = outputs_near(symbols, noise);
                check_comparison(symbols.law(symbols.shapings.front(), noise), y.all());
                check_comparison(symbols.law(symbols.shapings.back(), noise), y.all());
            }
        }
    });
}

TEST_CASE("support is a bounded log-likelihood ratio") {
    on_every_target([] {
        buffer<float> own(count);
        buffer<float> rival(count);
        buffer<float> out(count);
        for (int k = 0; k < count; ++k) {
            own.set(k, std::exp(float(k - 30) / 4));
            rival.set(k, 1.5F);
        }
        const symbol_ops<float>& ops = symbol_ops<float>::current();
        float total = ops.support(own.all(), {}, count, out.all());
        for (int k = 0; k < count; ++k) {
            CHECK(out[k] ==
                  doctest::Approx(std::min(std::log(0.3 + 0.7 * own[k]), 1.0)).epsilon(1e-4));
            total -= out[k];
        }
        CHECK(std::abs(total) < 1e-4);

        // Swapping the two gives ratios whose mean is 1, so a spinning signal gains nothing.
        buffer<float> swapped(count);
        ops.support(own.all(), rival.all(), count, out.all());
        ops.support(rival.all(), own.all(), count, swapped.all());
        for (int k = 0; k < count; ++k) {
            CHECK(std::exp(out[k]) + std::exp(swapped[k]) == doctest::Approx(2).epsilon(1e-4));
        }
    });
}

TEST_CASE_TEMPLATE("errors and misfits are the plain ones", T, float, cfloat) {
    on_every_target([] {
        const alphabet<T> symbols{constellation<T>(usual_points<T>())};
        const buffer<T> y = outputs_near(symbols, 0.02F);
        const buffer<T> turn = outputs_near(symbols, 1);
        buffer<T> nearest(count);
        buffer<T> errors(count);
        buffer<float> distances(count);
        buffer<float> misfits(count);
        const symbol_ops<T>& ops = symbol_ops<T>::current();
        ops.decide(symbols.points, y.all(), count, nearest.all(), distances.all());
        const error_terms<T> terms{as_sample<T>({0.9F, 0.1F}), as_sample<T>({0.2F, -0.3F})};
        ops.errors(y.all(), nearest.all(), distances.all(), terms, turn.all(), count, errors.all());
        trial_ops<T>::current().misfit(symbols.points, y.all(), count, 50, misfits.all());
        for (int k = 0; k < count; ++k) {
            const T point = symbols.points.nearest(y[k]);
            CHECK(distances[k] == doctest::Approx(power(point - y[k])));
            const T error = point - terms.direct * y[k] - terms.mirrored * conjugate(y[k]);
            CHECK(std::abs(errors[k] - distances[k] * error * conjugate(turn[k])) < 1e-5);
            CHECK(std::abs(misfits[k] - std::log2(1 + 50 * distances[k])) < 0.09);
        }
    });
}

TEST_CASE_TEMPLATE("soft bits are the log-ratios of sums over the points", T, float, cfloat) {
    on_every_target([] {
        for (const char* name : names<T>()) {
            CAPTURE(name);
            const alphabet<T> symbols{constellation<T>(labelled_points(name))};
            const output_law<T> law =
                symbols.law(symbols.shapings.back(), 0.2F * power(symbols.points.spacing()));
            const buffer<T> y = outputs_near(symbols, law.noise);
            std::vector<T> given(count);
            array_ops<T>::current().join(y.all(), count, symbols.scale, symbols.centre,
                                         given.data());
            std::vector<float> variance(count, law.noise);
            variance[0] = no_limit;

            demapper<T> bits(symbols);
            std::vector<float> ratios(std::size_t(count) * bits.width());
            bits.run(given.data(), variance.data(), count, {law.prior, 1e-12F}, ratios.data());
            for (int n = 0; n < int(ratios.size()); ++n) {
                const int k = n / bits.width();
                const double exact =
                    k > 0 ? exact_ratio(law, y[k], bits.width() - 1 - n % bits.width()) : 0;
                CHECK(std::clamp(ratios[n], -15.0F, 15.0F) ==
                      doctest::Approx(std::clamp(exact, -15.0, 15.0)).epsilon(2e-3));
            }
        }
    });
}
