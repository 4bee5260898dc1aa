// SPDX-License-Identifier: GPL-3.0-or-later
// The recursive least-squares update, for a sample of weight q and error z:
//
//   v = P conj(X)    a = q / (lambda + q X . v)    w += a z v    P = (P - a v v^H) / lambda
//
// Its criterion also has `weight(e)` and `residual(e)`, whose product is the gain.
#if defined(CORRENTROPY_LEAST_SQUARES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_LEAST_SQUARES_INL_H
#undef CORRENTROPY_LEAST_SQUARES_INL_H
#else
#define CORRENTROPY_LEAST_SQUARES_INL_H
#endif

#include "dsp/rules/filter/criterion-inl.h"
#include "dsp/rules/filter/inverse_covariance-inl.h"
#include "dsp/rules/filter/stepwise-inl.h"
#include "dsp/rules/filter/typical_energy.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

template <class Criterion, class T = typename Criterion::sample>
class least_squares : public update<T, false> {
public:
    /// `robust` also discounts the samples whose input holds an impulse.
    least_squares(const frame<T>& data, Criterion chosen, double forgetting, bool robust)
        : d_frame(data), d_criterion(std::move(chosen)), d_forgetting(forgetting), d_robust(robust),
          d_inverse(data.taps()), d_typical(data.forward_taps), d_regressor(data.taps()),
          d_error(1) {}

    HWY_INLINE void apply(const symbol_step<T>& now) {
        const span<T> x = d_regressor.all();
        vec energy = splat(0.0F);
        now.x.for_each([&](int tap, auto read) HWY_ATTR {
            const auto part = read(now.k);
            store(part, x + tap);
            energy = energy + keep(first_lanes(d_frame.forward_taps - tap), power(part));
        });
        // Least squares needs the error of its own taps, not of the held ones.
        const auto error = now.target - (now.held ? now.x.dot(now.weights, now.k) : now.y);
        const float weight = first_lane(d_criterion.weight(error));
        const T residual = first_lane(d_criterion.residual(error));
        d_error.set(0, first_lane(error));
        d_criterion.observe(d_error.all(), 1);
        fit(now.weights, sum(energy), weight, residual);
    }

    void forget() {
        d_criterion.forget();
        d_typical.forget();
        d_started = false;
    }

    kernel_reading<T> reading() const { return d_criterion.reading(); }

private:
    void fit(span<T> weights, float energy, double weight, T residual) {
        if (energy < silent_power) {
            return;
        }
        d_typical.add(energy);
        // An impulse in the input can have a small error and still drag every tap towards zero.
        const double calm =
            std::max<double>(outlier_energy * d_typical.value(), d_frame.peak_energy) / energy;
        if (d_robust && calm < 1) {
            weight *= (calm * calm) * (calm * calm);
        }
        if (weight < least_weight) {
            return;
        }
        double leverage = d_started ? d_inverse.aim(d_regressor.all()) : -1;
        if (!(leverage >= 0 && weight * leverage < largest_leverage)) {
            start(std::max(energy, d_typical.value()));
            leverage = d_inverse.aim(d_regressor.all());
        }
        // Faded input replaces less of the memory, as it brings less in.
        const double forgetting = energy < d_frame.faded_energy
                                      ? 1 - (1 - d_forgetting) * energy / d_frame.faded_energy
                                      : d_forgetting;
        const double share = weight / (forgetting + weight * leverage);
        const wide<T> step = wide<T>(residual) * share;
        for (int i = 0; i < d_frame.taps(); ++i) {
            weights.set(i, weights[i] + T(step * d_inverse.direction(i)));
        }
        d_inverse.shrink(share, 1 / forgetting);
        d_growth /= forgetting;
        if (d_growth > growth_between_repairs) {
            repair();
        }
    }

    /// The first and largest value of P[tap][tap].
    double prior(int tap, float energy) const {
        const bool forward = tap < d_frame.forward_taps;
        return prior_variance /
               (forward ? double(std::max(energy, d_frame.faded_energy)) / d_frame.forward_taps
                        : d_frame.points->power());
    }

    void start(float energy) {
        d_inverse.reset([&](int tap) { return prior(tap, energy); });
        d_started = true;
        d_growth = 1;
    }

    /// Forgetting inflates P without limit in the directions that narrowband input leaves out.
    void repair() {
        d_inverse.make_hermitian();
        for (int tap = 0; tap < d_frame.taps(); ++tap) {
            d_inverse.bound(tap, prior(tap, d_typical.value()));
        }
        d_growth = 1;
    }

    static constexpr double prior_variance = 30;
    static constexpr double outlier_energy = 2.5;
    static constexpr double least_weight = 1e-9;
    /// Past this, the update would cancel most of P's digits.
    static constexpr double largest_leverage = 1e11;
    static constexpr double growth_between_repairs = 4;

    const frame<T>& d_frame;
    Criterion d_criterion;
    double d_forgetting;
    bool d_robust;
    inverse_covariance<T> d_inverse;
    typical_energy d_typical;
    buffer<T> d_regressor;
    buffer<T> d_error;
    bool d_started = false;
    double d_growth = 1;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
