// SPDX-License-Identifier: GPL-3.0-or-later
// Learns the paths from one block at a time: screens the errors, takes off their centre, hands them
// to the Kalman filter, and tells it how far the paths have drifted.
#if defined(CORRENTROPY_PATH_LEARNER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_PATH_LEARNER_INL_H
#undef CORRENTROPY_PATH_LEARNER_INL_H
#else
#define CORRENTROPY_PATH_LEARNER_INL_H
#endif

#include "dsp/rules/cancel/drift_detector.h"
#include "dsp/rules/cancel/full_estimator-inl.h"
#include "dsp/rules/cancel/impulse_screen-inl.h"
#include "dsp/rules/cancel/partitioned_estimator-inl.h"
#include "dsp/rules/cancel/reference_levels-inl.h"
#include "dsp/rules/filter/adapter.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

/// Past these, the whole covariance costs more than its faster convergence is worth.
inline bool is_short(int references, int taps) { return taps <= 64 && references * taps <= 128; }

inline canceller_shape shape_of(int references, int taps) {
    // A short filter's block spreads the work on its matrix over four samples a tap. A long one's
    // balances the first partition, which is convolved directly, against the transforms of the
    // rest.
    const int wanted = is_short(references, taps) ? std::max(4 * references * taps, 128)
                                                  : std::min(taps, taps > 4096 ? 512 : 256);
    int block = group_length;
    while (block < wanted) {
        block *= 2;
    }
    return {references, taps, block};
}

/// A signal's power over the references', in the blocks where those are strongest.
class gain_meter {
public:
    void add(double signal_power, double reference_power) {
        d_product += (signal_power * reference_power - d_product) / blocks;
        d_square += (reference_power * reference_power - d_square) / blocks;
    }
    double gain() const { return d_product / d_square; }

private:
    /// A pause 60 dB deep then takes 200 blocks to show, which outlasts the drift detector's
    /// memory.
    static constexpr double blocks = 8;

    double d_product = 0;
    double d_square = 0;
};

template <class T>
class path_learner {
public:
    path_learner(canceller_shape shape, std::vector<reference_path<T>>& paths, double tracking)
        : d_shape(shape), d_paths(paths), d_tracking(tracking), d_levels(shape),
          d_errors(shape.block) {
        if (is_short(shape.references, shape.taps)) {
            d_estimator = std::make_unique<full_estimator<T>>(shape, paths);
        } else {
            d_estimator = std::make_unique<partitioned_estimator<T>>(shape, paths);
        }
    }

    /// Forgets all but the taps.
    void start() {
        d_estimator->start();
        d_learned = {};
    }

    void take_block() {
        d_levels.take_block(d_paths);
        d_estimator->take_block();
    }

    void predict_tail(span<T> output) { d_estimator->predict_tail(output); }

    void learn(view<T> desired, view<T> estimate, sample_mask counted) {
        d_learned.residual.of_error = 0;
        const span<T> errors = d_errors.all();
        for (int i = 0; i < d_shape.block; i += lanes) {
            const mask known = load(counted.weights + i) > splat(0.0F);
            store(keep(known, load(desired + i) - load(estimate + i)), errors + i);
        }
        const float desired_power = moments_of(desired, counted).variance;
        const float raw_power = moments_of(errors, counted).variance;
        // A muted input says nothing of the path.
        if (desired_power < silent_power || strongest_level() < silent_power) {
            return;
        }
        const bool in_range = is_in_range(raw_power);
        if (has_failed(!in_range || raw_power > failing_ratio * desired_power)) {
            start_from_zero();
        } else if (in_range) {
            d_learned.screen.clean(errors, counted, d_levels.widening(), raw_power);
            fit(counted, desired_power, moments_of(estimate, counted).variance);
        }
    }

    expected_residual residual() const { return d_learned.residual; }
    kernel_reading<T> reading() const { return {d_learned.centre, d_learned.screen.width()}; }

private:
    /// Taps that double the desired signal's power are further from the path than zero is.
    static constexpr float failing_ratio = 2;
    /// A power this far over its first value could overflow a float in the estimator.
    static constexpr double largest_rise = 1e22;
    /// The centre follows this many samples, and at least four filter lengths, so that it leaves
    /// the lowest frequencies to the taps.
    static constexpr int least_centre_memory = 1024;

    struct learned {
        /// 0 until the first block has set the units.
        float error_unit = 0;
        impulse_screen<T> screen;
        T centre{};
        double centre_precision = 0;
        drift_detector drift;
        gain_meter path_gain;
        gain_meter error_gain;
        expected_residual residual;
        int failing_samples = 0;
    };

    float strongest_level() const {
        float strongest = 0;
        for (int r = 0; r < d_shape.references; ++r) {
            strongest = std::max(strongest, d_levels.level(r));
        }
        return strongest;
    }

    double reference_power() const {
        double total = 0;
        for (int r = 0; r < d_shape.references; ++r) {
            total += d_levels.level(r) * power(double(d_paths[r].scale));
        }
        return total / d_shape.references;
    }

    bool is_in_range(float error_power) const {
        if (d_learned.error_unit == 0) {
            return std::isfinite(error_power);
        }
        return error_power < largest_rise * power(double(d_learned.error_unit)) &&
               reference_power() < largest_rise;
    }

    /// Only if it lasts for longer than one bad sample of a reference can.
    bool has_failed(bool failing) {
        d_learned.failing_samples = failing ? d_learned.failing_samples + d_shape.block : 0;
        return d_learned.failing_samples > d_shape.taps + 2 * d_shape.block;
    }

    void start_from_zero() {
        for (reference_path<T>& path : d_paths) {
            path.taps.clear();
        }
        start();
    }

    /// The prior allows for a path that would account for all of the first errors.
    void set_units(float error_power) {
        d_learned.error_unit = std::sqrt(error_power);
        for (int r = 0; r < d_shape.references; ++r) {
            const float level = d_levels.level(r);
            d_paths[r].scale = 1 / std::sqrt(level < silent_power ? strongest_level() : level);
        }
    }

    void fit(sample_mask counted, float desired_power, float estimate_power) {
        const span<T> errors = d_errors.all();
        const block_moments<T> found = moments_of(errors, counted);
        if (!(found.variance > 0)) {
            return;
        }
        if (d_learned.error_unit == 0) {
            set_units(found.variance);
        }
        const double growth = d_learned.drift.growth(d_tracking);
        follow_means(found, growth);

        const vec scale = splat(1 / d_learned.error_unit);
        for (int i = 0; i < d_shape.block; i += lanes) {
            const auto centred = load(errors + i) - splat(d_learned.centre);
            store(centred * (scale * load(counted.weights + i)), errors + i);
        }
        const double unit_power = power(double(d_learned.error_unit));
        const double error_power =
            (double(found.variance) + power(found.mean - d_learned.centre)) / unit_power;
        const double references = reference_power();
        d_learned.path_gain.add(desired_power / unit_power, references);
        d_learned.error_gain.add(error_power, references);

        const T offset = estimate_offset();
        const innovation shown =
            d_estimator->learn({errors, error_power, d_learned.error_unit, growth,
                                d_learned.path_gain.gain(), d_learned.error_gain.gain()});
        d_learned.drift.add(shown.correlation);
        // A filter that has been caught out may be wrong by all of the error.
        const double residual_power =
            d_learned.drift.suspects() ? error_power : shown.residual_power;
        d_learned.residual = {float(std::min(1.0, residual_power * unit_power / estimate_power)),
                              float(std::clamp(shown.residual_power / error_power, 0.0, 1.0))};
        d_learned.centre -= estimate_offset() - offset;
        if (!std::isfinite(power(wide<T>(d_learned.centre)))) {
            start_from_zero();
        }
    }

    /// The errors and the references lose their means alike, which fits an offset with the taps.
    void follow_means(block_moments<T> found, double growth) {
        const double memory = std::max(least_centre_memory, 4 * d_shape.taps);
        const double precision = 1.0 / found.variance;
        d_learned.centre_precision =
            d_learned.centre_precision * (1 - d_shape.block / memory) / growth + precision;
        const auto rate = float(precision / d_learned.centre_precision);
        d_learned.centre += rate * (found.mean - d_learned.centre);
        for (int r = 0; r < d_shape.references; ++r) {
            d_paths[r].mean = (1 - rate) * d_paths[r].mean + rate * d_paths[r].block_mean;
        }
    }

    /// What the references' means add to the estimate.
    T estimate_offset() const {
        T offset{};
        for (const reference_path<T>& path : d_paths) {
            auto total = zeros<T>();
            for (int i = 0; i < d_shape.taps; i += lanes) {
                total = total + load(path.taps.all() + i);
            }
            offset += path.mean * sum(total);
        }
        return offset;
    }

    canceller_shape d_shape;
    std::vector<reference_path<T>>& d_paths;
    double d_tracking;
    std::unique_ptr<path_estimator<T>> d_estimator;
    reference_levels<T> d_levels;
    buffer<T> d_errors;
    learned d_learned;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
