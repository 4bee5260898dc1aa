// SPDX-License-Identifier: GPL-3.0-or-later
// The Kalman filter of a long path, cut into partitions of one block and run in the frequency
// domain. Partitions and bins are taken as independent; the references within a bin are not.
//
//   u = P conj(X)    S = N + 1/2 sum over partitions of X . u
//   W += u E / S     P -= 0.3 u u^H / S
//
// N is the errors' recent spectrum. Each step is cut back to its partition's taps, so the output is
// always a true convolution. Bins do leak into each other, which matters on narrowband input:
//
// - X is taken through a sine window, so that a strong bin's skirts don't pass for evidence.
// - Cutting a weak bin's step disturbs the strong bins. So every bin is credited with a little of
//   their information, and they take back in later steps what the cut did to them.
#if defined(CORRENTROPY_PARTITIONED_ESTIMATOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_PARTITIONED_ESTIMATOR_INL_H
#undef CORRENTROPY_PARTITIONED_ESTIMATOR_INL_H
#else
#define CORRENTROPY_PARTITIONED_ESTIMATOR_INL_H
#endif

#include "dsp/rules/cancel/bin_covariance-inl.h"
#include "dsp/rules/cancel/path_estimator.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

template <class T>
class partitioned_estimator final : public path_estimator<T> {
public:
    partitioned_estimator(canceller_shape shape, std::vector<reference_path<T>>& paths)
        : d_shape(shape), d_paths(paths), d_references(shape.references),
          d_partitions(shape.partitions()), d_count(d_partitions * d_references),
          d_transform(shape.block), d_bins(d_transform.bins()), d_window(2 * shape.block),
          d_inputs(d_count, d_bins), d_windowed(d_count, d_bins), d_responses(d_count, d_bins),
          d_covariances(d_partitions, bin_covariance(d_references, d_bins)),
          d_steps(d_count, d_bins), d_shortfalls(d_count, d_bins), d_trends(d_count, d_bins),
          d_noise(d_bins), d_information(d_bins), d_scaled(d_references, d_bins),
          d_residual(d_bins), d_energy(d_bins), d_shares(d_bins), d_leak(d_bins), d_errors(d_bins),
          d_output(d_bins) {
        for (int i = 0; i < d_window.size(); ++i) {
            d_window.set(i, float(M_SQRT2 * std::sin(M_PI * (i + 0.5) / d_window.size())));
        }
    }

    void start() override {
        for (bin_covariance& covariance : d_covariances) {
            covariance.start(1.0F / float(d_count));
        }
        d_shortfalls.fill(0);
        d_trends.fill(0);
        d_noise.clear();
        d_information.clear();
        d_blocks_learned = 0;
        for (int row = 0; row < d_count; ++row) {
            transform_taps(row);
        }
    }

    void take_block() override {
        d_newest = (d_newest + d_partitions - 1) % d_partitions;
        const view<float> window = d_window.all();
        for (int r = 0; r < d_references; ++r) {
            const view<T> x = d_paths[r].samples.at(-d_shape.block);
            // A mean that this block lacks is no offset, and taking it off would invent a signal.
            const auto mean = splat(std::min(d_paths[r].mean, d_paths[r].block_mean,
                                             [](T a, T b) { return power(a) < power(b); }));
            const auto windowed = [&](int i)
                                      HWY_ATTR { return (load(x + i) - mean) * load(window + i); };
            d_transform.forward(0, 2 * d_shape.block, windowed, d_windowed[row_of_age(0) + r]);
            if (d_partitions > 1) {
                d_transform.forward_from(0, 2 * d_shape.block, x, d_inputs[row_of_age(0) + r]);
            }
        }
    }

    innovation learn(const observation<T>& seen) override {
        d_transform.forward_from(d_shape.block, d_shape.block, seen.errors, d_errors.all());
        const auto ceiling = float(ceiling_margin * seen.error_gain / d_count);
        d_residual.clear();
        d_energy.clear();
        d_output.clear();
        for (int p = 0; p < d_partitions; ++p) {
            aim(p);
        }
        const innovation found = weigh_errors();
        weigh_information();

        float step_energy = 0;
        for (int p = 0; p < d_partitions; ++p) {
            d_covariances[p].shrink(d_steps[p * d_references], d_shares.all(),
                                    least_variance * ceiling);
            // One reference a block is enough, and costs far less.
            d_covariances[p].credit(int(d_blocks_learned % d_references), d_leak.all());
            if (seen.growth > 1) {
                d_covariances[p].grow(float(seen.growth), ceiling);
            }
            for (int r = 0; r < d_references; ++r) {
                step_energy += take_step(p, r, seen.error_unit);
            }
        }
        follow_trend(step_energy);
        if (++d_blocks_learned % blocks_between_refreshes == 0) {
            transform_taps(int(d_blocks_learned / blocks_between_refreshes % d_count));
        }
        return found;
    }

    void predict_tail(span<T> output) override {
        if (d_partitions == 1) {
            return;
        }
        d_output.clear();
        for (int p = 1; p < d_partitions; ++p) {
            add_products(d_inputs[row_of_age(p - 1)], d_responses[p * d_references]);
        }
        const span<cfloat> total = d_output.all();
        const T* const samples =
            d_transform.inverse([&](int k) HWY_ATTR { return load(total + k); });
        for (int i = 0; i < d_shape.block; i += lanes) {
            store(load(samples + d_shape.block + i), output + i);
        }
    }

private:
    /// The errors fill half of the transform, and so hold half of the residual's power.
    static constexpr float window_share = 0.5F;
    /// Independent bins would give a half, but neighbours repeat each other's evidence.
    static constexpr float shrink_share = 0.3F;
    /// Quick enough that the step falls in the very block where the near end starts to talk.
    static constexpr float noise_rate = 0.4F;
    /// Drift may raise the variance to this many times what the errors can account for.
    static constexpr double ceiling_margin = 4;
    /// Of that ceiling. A variance that reached zero could never grow again.
    static constexpr float least_variance = 1e-12F;
    /// Bins with this share of the strongest one's information take back their whole shortfall.
    static constexpr float strong_share = 0.2F;
    /// Shortfalls and information last for 20 blocks. At 100, old steps disturb new ones.
    static constexpr float shortfall_decay = 0.95F;
    /// The taps and their spectra are stepped apart, and rounding slowly parts them.
    static constexpr int blocks_between_refreshes = 8;

    int row_of_age(int age) const { return (d_newest + age) % d_partitions * d_references; }

    void transform_taps(int row) {
        const span<T> taps = d_paths[row % d_references].taps.all();
        d_transform.forward_from(0, d_shape.block, taps + row / d_references * d_shape.block,
                                 d_responses[row]);
    }

    /// Adds one partition's output to d_output.
    void add_products(view<cfloat> x, view<cfloat> responses) {
        const span<cfloat> total = d_output.all();
        const int bins = d_bins;
        for (int r = 0; r < d_references; ++r, x = x + bins, responses = responses + bins) {
            for (int k = 0; k < bins; k += lanes) {
                store(mul_add(load(x + k), load(responses + k), load(total + k)), total + k);
            }
        }
    }

    /// Leaves u in d_steps, and adds the partition's share of the sums over all of them.
    void aim(int p) {
        const int bins = d_bins;
        for (int r = 0; r < d_references; ++r) {
            const view<cfloat> from = d_windowed[row_of_age(p) + r];
            const span<cfloat> to = d_scaled[r];
            const vec scale = splat(d_paths[r].scale);
            for (int k = 0; k < bins; k += lanes) {
                store(load(from + k) * scale, to + k);
            }
        }
        bin_covariance& covariance = d_covariances[p];
        covariance.aim(d_scaled[0], d_steps[p * d_references]);
        add(covariance.residual(), d_residual.all());
        add(covariance.energy(), d_energy.all());
        add_products(d_scaled[0], d_trends[p * d_references]);
    }

    HWY_INLINE void add(view<float> part, span<float> total) const {
        for (int k = 0, bins = d_bins; k < bins; k += lanes) {
            store(load(total + k) + load(part + k), total + k);
        }
    }

    /// Finds S and divides the errors by it. The correlation has the same weights, so that a few
    /// loud bins can't decide it.
    innovation weigh_errors() {
        const vec rate = splat(d_blocks_learned == 0 ? 1 : noise_rate);
        vec expected = splat(0.0F);
        vec product = splat(0.0F);
        vec error_energy = splat(0.0F);
        vec trend_energy = splat(0.0F);
        for (int k = 0; k < d_bins; k += lanes) {
            const complex_vec error = load(d_errors.all() + k);
            const complex_vec trend = load(d_output.all() + k);
            const vec noise =
                mul_add(power(error), rate, load(d_noise.all() + k) * splat(1 - noise_rate));
            const vec residual =
                hn::Max(load(d_residual.all() + k) * splat(window_share), splat(silent_power));
            const vec precision = splat(1.0F) / (residual + noise);
            store(noise, d_noise.all() + k);
            store(precision * splat(shrink_share), d_shares.all() + k);
            store(error * precision, d_errors.all() + k);
            expected = expected + residual;
            product = product + (error * precision * conjugate(trend)).re;
            error_energy = mul_add(power(error), precision, error_energy);
            trend_energy = mul_add(power(trend), precision, trend_energy);
        }
        const double energies = double(sum(error_energy)) * sum(trend_energy) * window_share;
        return {energies > 0 && std::isfinite(energies) ? sum(product) / std::sqrt(energies) : 0,
                sum(expected) / float(d_transform.true_bins() * d_shape.block)};
    }

    /// Finds the strong bins, and the information that leaks to each bin: that of a rectangular
    /// window's far skirts, or less where the bin's own error is large.
    void weigh_information() {
        vec energy = splat(0.0F);
        vec information = splat(0.0F);
        vec most = splat(silent_power);
        for (int k = 0; k < d_bins; k += lanes) {
            const vec own =
                keep(first_lanes(d_transform.true_bins() - k), load(d_energy.all() + k));
            const vec gained = own * load(d_shares.all() + k);
            const vec held = mul_add(load(d_information.all() + k), splat(shortfall_decay), gained);
            store(held, d_information.all() + k);
            energy = energy + own;
            information = information + gained;
            most = hn::Max(most, held);
        }
        d_strong_information = strong_share * first_lane(hn::MaxOfLanes(float_tag(), most));
        const vec skirt = splat(1 / float(d_transform.true_bins() * d_shape.block * d_partitions));
        energy = splat_sum(energy);
        information = splat_sum(information);
        for (int k = 0; k < d_bins; k += lanes) {
            store(hn::Min(information, energy * load(d_shares.all() + k)) * skirt,
                  d_leak.all() + k);
        }
    }

    /// Turns u into the step, adds that to the taps and their spectrum, and returns its energy.
    float take_step(int p, int r, float error_unit) {
        const int row = p * d_references + r;
        const span<cfloat> step = d_steps[row];
        const span<cfloat> shortfall = d_shortfalls[row];
        const view<cfloat> errors = d_errors.all();
        const view<float> information = d_information.all();
        const vec per_strong = splat(1 / d_strong_information);
        const T* const change = d_transform.inverse([&](int k) HWY_ATTR {
            const complex_vec wanted = load(step + k) * load(errors + k);
            const complex_vec owed = load(shortfall + k);
            store(owed + wanted, shortfall + k);
            return mul_add(owed, hn::Min(load(information + k) * per_strong, splat(1.0F)), wanted);
        });

        const int length = std::min(d_shape.block, d_shape.taps - p * d_shape.block);
        const span<T> taps = d_paths[r].taps.all() + p * d_shape.block;
        const vec unit = splat(d_paths[r].scale * error_unit);
        vec energy = splat(0.0F);
        const auto add_to_taps = [&](int i) HWY_ATTR {
            const auto kept = keep(first_lanes(length - i), load(change + i));
            store(mul_add(kept, unit, load(taps + i)), taps + i);
            energy = energy + power(kept);
            return kept;
        };
        d_transform.forward(0, length, add_to_taps, step);

        const span<cfloat> response = d_responses[row];
        for (int k = 0, bins = d_bins; k < bins; k += lanes) {
            const complex_vec taken = load(step + k);
            store(mul_add(taken, unit, load(response + k)), response + k);
            store((load(shortfall + k) - taken) * splat(shortfall_decay), shortfall + k);
        }
        return sum(energy);
    }

    void follow_trend(float step_energy) {
        const vec scale = splat(step_energy > 0 ? 1 / std::sqrt(step_energy) : 0);
        const span<cfloat> trends = d_trends[0];
        const view<cfloat> steps = d_steps[0];
        for (int k = 0, end = d_count * d_bins; k < end; k += lanes) {
            store(mul_add(load(steps + k), scale, load(trends + k) * splat(1 - trend_rate)),
                  trends + k);
        }
    }

    canceller_shape d_shape;
    std::vector<reference_path<T>>& d_paths;
    int d_references;
    int d_partitions;
    /// Most arrays have a row for each partition and, within it, each reference.
    int d_count;
    block_transform<T> d_transform;
    int d_bins;
    buffer<float> d_window;

    /// Rings of blocks: the references' spectra for the output, and X.
    rows<cfloat> d_inputs;
    rows<cfloat> d_windowed;
    int d_newest = 0;
    /// W
    rows<cfloat> d_responses;
    std::vector<bin_covariance> d_covariances;
    rows<cfloat> d_steps;
    /// The steps wanted less the steps taken.
    rows<cfloat> d_shortfalls;
    rows<cfloat> d_trends;
    /// N
    buffer<float> d_noise;
    /// The recent sum of |X|^2 / S.
    buffer<float> d_information;
    float d_strong_information = 0;
    std::int64_t d_blocks_learned = 0;

    // Of one block.
    rows<cfloat> d_scaled;
    buffer<float> d_residual;
    buffer<float> d_energy;
    buffer<float> d_shares;
    buffer<float> d_leak;
    buffer<cfloat> d_errors;
    buffer<cfloat> d_output;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
