// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sparks/shape_learner.h"

#include "dsp/core/median.h"

#include <utility>

namespace gr::correntropy::dsp {
namespace {

constexpr std::size_t bank_size = 192;
// Once the bank is full and the shape holds, one spark in this many is enough.
constexpr int learning_duty = 64;
// The shape is fitted again when this share of the examples, or of the lessons, is new.
constexpr double fresh_share = 0.25;
// With this many lessons, the shape's errors add under a fifth to what each fit leaves anyway.
constexpr int ample_lessons = 32;
// The shape is used while the median of this many misfits is below the limit.
constexpr std::size_t judged = 7;
constexpr float widest_misfit = 0.1F;
// Misfits this far above the typical one, many times in a row, are those of another shape.
constexpr float strange_ratio = 10;
constexpr float least_strange = 2e-3F;
// A shape that has not held after this many examples starts again from another. Each next try
// gets twice as long.
constexpr int first_patience = 8;
constexpr int longest_patience = 4096;
// The prior passes up to half the sample rate, and falls like a Butterworth filter of this order.
constexpr int prior_order = 6;
constexpr double least_envelope = 1e-7; // of the peak
constexpr double faint = 1e-6; // of the peak: knots further than `growth` from any above it are 0
constexpr int growth = 9;
constexpr int envelope_reach = 4; // knots
// The errors round a spark that its misfit is measured on.
constexpr int judged_before = 12;
constexpr int judged_length = 40;

} // namespace

template <class T>
shape_learner<T>::shape_learner(const array_ops<T>& ops)
    : d_ops(&ops), d_shape(ops), d_whitened(ops), d_patience(first_patience), d_fitter(ops),
      d_errors(kept + shape::width), d_work(kept + shape::width) {}

template <class T>
bool shape_learner<T>::knows_shape() const {
    return d_misfit < widest_misfit;
}

template <class T>
bool shape_learner<T>::wants_example(bool is_simple) {
    const bool eager = d_bank.size() < bank_size || d_strangers > 0 ||
                       (!knows_shape() && d_patience < longest_patience);
    d_skipped += is_simple ? 1 : learning_duty / 8;
    if (!eager && d_skipped < learning_duty) {
        return false;
    }
    d_skipped = 0;
    return true;
}

template <class T>
bool shape_learner<T>::wants_lessons() const {
    const auto taught = [](const example& one) { return one.taught.has_value(); };
    return knows_shape() && std::count_if(d_bank.begin(), d_bank.end(), taught) < ample_lessons;
}

/// Leaves the example's errors, without the spark, in d_errors.
template <class T>
void shape_learner<T>::refit(example& one, const background<T>& model, float level, bool search) {
    constexpr int order = background<T>::order;
    constexpr std::pair<double, double> times{anchor - 4, anchor + 4};
    const span<T> errors = d_errors.all();
    model.whiten(one.samples.all() + order, 0, errors + order, kept - order);
    (errors + kept).clear(max_lanes);
    const double time = search ? d_fitter.locate(d_whitened, errors, anchor).time : one.fit.time;
    d_group.sparks.assign(1, {time});
    d_fitter.fit(d_whitened, model, errors, level, times, d_group);
    d_fitter.commit(errors);
    one.fit = d_group.sparks[0];
    one.error = d_ops->energy(errors + (anchor - judged_before), judged_length);
    const float excess = std::max(one.error - judged_length * level, 0.0F);
    one.misfit = excess / (power(one.fit.size) * d_whitened.energy() + excess + least_power);
}

template <class T>
void shape_learner<T>::judge(float misfit) {
    d_misfits.push_back(misfit);
    if (d_misfits.size() > judged) {
        d_misfits.pop_front();
    }
    std::vector<float> sorted(d_misfits.begin(), d_misfits.end());
    d_misfit = median_in_place(sorted.data(), int(sorted.size()));
}

template <class T>
void shape_learner<T>::add(example fresh, const background<T>& model, float level) {
    fresh.fit.time = anchor;
    if (!d_knots.empty()) {
        d_whitened.set_whitened(d_shape, model);
        refit(fresh, model, level, true);
        judge(fresh.misfit);
        const bool is_strange = fresh.misfit > strange_ratio * d_typical_misfit + least_strange;
        d_strangers = is_strange && d_bank.size() > 4 * judged ? d_strangers + 1 : 0;
    }
    d_bank.push_back(std::move(fresh));
    if (d_bank.size() > bank_size) {
        d_bank.pop_front();
    }
    ++d_fresh;
    d_since_seed = knows_shape() ? 0 : d_since_seed + 1;
    if (d_strangers > int(judged)) { // the radio's filter has changed
        d_bank.erase(d_bank.begin(), d_bank.end() - std::exchange(d_strangers, 0));
        d_since_seed = d_patience;
    }
}

/// The first shape is one spark, and the first prior is how its power lies in time.
template <class T>
void shape_learner<T>::seed(const background<T>& model, float level) {
    // The middle one of the last few is the least likely to be two sparks, or mostly noise.
    const auto size_of = [](const example& one) { return power(one.samples[anchor]); };
    const auto recent = d_bank.end() - std::ptrdiff_t(std::min(d_bank.size(), judged));
    std::vector<const example*> sorted;
    std::transform(recent, d_bank.end(), std::back_inserter(sorted),
                   [](auto& one) { return &one; });
    std::sort(sorted.begin(), sorted.end(),
              [&](auto* a, auto* b) { return size_of(*a) < size_of(*b); });
    example chosen = *sorted[sorted.size() / 2];
    const bool was_filled = chosen.removed[anchor] != T{};
    chosen.fit = {anchor, (was_filled ? chosen.removed : chosen.samples)[anchor]};
    const double size = std::abs(chosen.fit.size) + least_power;
    chosen.error = 0;
    chosen.taught.reset();

    d_knots.resize(shape::knots);
    for (int knot = 0; knot < shape::knots; ++knot) {
        const int sample = anchor - shape::lead + (knot + 3) / shape::knots_a_sample;
        d_knots[knot] = std::abs(chosen.samples[sample]) / size;
        if (was_filled) {
            // The samples hold the signals too, and those may be the larger.
            d_knots[knot] =
                std::min(std::real(d_knots[knot]), std::abs(chosen.removed[sample]) / size + 0.1);
        }
    }
    d_bank.push_back(std::move(chosen));
    solve(model, level, d_bank.size() - 1);
    d_bank.pop_back();
    d_misfits.clear();
    d_since_seed = 0;
}

template <class T>
bool shape_learner<T>::update(const background<T>& model, float level) {
    const auto taught = [](const example& one) { return one.taught.has_value(); };
    const bool reseed = d_knots.empty() || d_since_seed >= d_patience;
    if (d_bank.empty() || (d_fresh == 0 && d_lessons == 0)) {
        return false;
    }
    if (!reseed && d_fresh < fresh_share * double(d_bank.size()) &&
        d_lessons <= fresh_share * double(std::count_if(d_bank.begin(), d_bank.end(), taught))) {
        return false;
    }
    if (reseed) {
        d_patience = d_knots.empty() ? d_patience : std::min(2 * d_patience, longest_patience);
        seed(model, level);
    } else if (knows_shape()) {
        d_patience = first_patience;
    }
    // A small bank is cheap to go through, and far from settled.
    const int rounds = reseed || d_bank.size() < 48 ? 3 : 1;
    for (int round = 0; round <= rounds; ++round) {
        d_whitened.set_whitened(d_shape, model);
        for (example& one : d_bank) {
            refit(one, model, level, reseed || !knows_shape());
        }
        if (round < rounds) {
            solve(model, level, 0);
        }
    }
    d_fresh = d_lessons = 0;
    d_typical_error = median_of(&example::error);
    d_typical_misfit = median_of(&example::misfit);
    d_outdated = {-kept, d_bank.back().first + 1};
    return true;
}

/// Adds one measurement to the normal equations.
template <class T>
void shape_learner<T>::gather(const example& one, const std::vector<W>& blame,
                              const std::vector<W>& precision, double weight) {
    const typename shape::placement at(one.fit.time);
    const W size = one.fit.size;
    for (int i = 0; i < 4; ++i) {
        const W share = weight * at.weights[i] * conjugate(size);
        for (int k = 0; k < shape::length; ++k) {
            if (const int knot = shape::knot_at(k, at.row + i); knot >= 0 && knot < shape::knots) {
                d_knots[knot] += share * blame[at.first + k];
            }
        }
        for (int j = 0; j < 4; ++j) {
            const double product = weight * power(size) * at.weights[i] * at.weights[j];
            W* const sums = &d_products[((at.row + i) * shape::rows + at.row + j) * shape::length];
            for (std::size_t lag = 0; lag < precision.size(); ++lag) {
                sums[lag] += product * precision[lag];
            }
        }
    }
}

template <class T>
void shape_learner<T>::add_data(int first, int count) {
    constexpr int step = shape::knots_a_sample;
    for (int i = first; i < first + count; ++i) {
        for (int j = first; j <= i; ++j) {
            if (j >= first + step) { // the same as a sample earlier
                d_normal(i - first, j - first) = d_normal(i - first - step, j - first - step);
                continue;
            }
            // Each knot serves two samples, through two rows.
            for (int row = i % step; row < shape::rows; row += step) {
                for (int other = j % step; other < shape::rows; other += step) {
                    const int lag = (i - row - j + other) / step;
                    const W sum =
                        d_products[(row * shape::rows + other) * shape::length + std::abs(lag)];
                    d_normal(i - first, j - first) += lag < 0 ? conjugate(sum) : sum;
                }
            }
        }
    }
}

/// The shape is short, as far as it has shown itself to be, and holds little past half the sample
/// rate.
template <class T>
void shape_learner<T>::add_prior(int first, int count) {
    const double cutoff = 2 * std::sin(M_PI / 2 / shape::knots_a_sample);
    // The autocorrelation of the sixth difference is the twelfth's binomials.
    double band = std::pow(cutoff, -2.0 * prior_order);
    for (int lag = prior_order; lag >= 0; --lag) {
        const double coupling =
            ((lag % 2 == 0 ? band : -band) + (lag == 0 ? 1 : 0)) / shape::knots_a_sample;
        for (int i = lag; i < count; ++i) {
            d_normal(i, i - lag) +=
                coupling / std::sqrt(d_envelope[first + i] * d_envelope[first + i - lag]);
        }
        band *= double(prior_order + lag) / (prior_order - lag + 1);
    }
}

/// Fits the shape to the examples from `first` on, as they are now placed.
template <class T>
void shape_learner<T>::solve(const background<T>& model, float level, std::size_t first) {
    constexpr int order = background<T>::order;
    d_envelope.assign(shape::knots, 0);
    for (int i = 0; i < shape::knots; ++i) {
        for (int j = std::max(i - envelope_reach, 0); j <= i + envelope_reach && j < shape::knots;
             ++j) {
            d_envelope[i] +=
                power(d_knots[j]) * (1 - std::abs(i - j) / (envelope_reach + 1.0)) / envelope_reach;
        }
    }
    const double least = least_envelope * *std::max_element(d_envelope.begin(), d_envelope.end());
    for (double& each : d_envelope) {
        each += least + least_power;
    }

    // Each example counts by the inverse of its error, but none by more than the typical one.
    const float typical = std::max(median_of(&example::error, first), judged_length * level);
    std::vector<W> precision(order + 1);
    for (int lag = 0; lag <= order; ++lag) {
        precision[lag] = model.precision(lag);
    }
    std::vector<W> blame(kept);
    d_knots.assign(shape::knots, 0);
    d_products.assign(shape::rows * shape::rows * shape::length, 0);
    for (std::size_t n = first; n < d_bank.size(); ++n) {
        const example& one = d_bank[n];
        const double trust = std::min(1.0, power(double(typical) / (one.error + least_power)));
        model.whiten(one.samples.all() + order, 0, d_errors.all() + order, kept - order);
        model.blame(d_errors.all() + order, d_work.all() + order, kept - 2 * order);
        for (int k = order; k < kept - order; ++k) {
            blame[k] = d_work[k];
        }
        gather(one, blame, precision, trust * judged_length / typical);
        if (one.taught) {
            gather(one, one.taught->blame, one.taught->precision, trust);
        }
    }

    const auto counts = [least](double each) { return each > least * faint / least_envelope; };
    const auto before =
        std::find_if(d_envelope.begin(), d_envelope.end(), counts) - d_envelope.begin();
    const auto after =
        std::find_if(d_envelope.rbegin(), d_envelope.rend(), counts) - d_envelope.rbegin();
    const int from = std::max(int(before) - growth, 0);
    const int count = std::max(shape::knots - std::max(int(after) - growth, 0) - from, 0);
    d_normal.reset(count);
    add_data(from, count);
    add_prior(from, count);
    d_normal.factor();
    d_normal.solve(d_knots.data() + from);
    std::fill_n(d_knots.begin(), from, 0);
    std::fill(d_knots.begin() + from + count, d_knots.end(), 0);
    d_shape.set_knots(d_knots);
}

template <class T>
void shape_learner<T>::teach(
    const std::function<std::optional<lesson>(std::int64_t, view<T>)>& teacher) {
    for (example& one : d_bank) {
        if (!one.taught) {
            one.taught = teacher(one.first, one.removed.all());
            d_lessons += int(one.taught.has_value());
        }
    }
}

template <class T>
float shape_learner<T>::median_of(float example::*figure, std::size_t first) const {
    std::vector<float> values;
    for (std::size_t n = first; n < d_bank.size(); ++n) {
        values.push_back(d_bank[n].*figure);
    }
    return median_in_place(values.data(), int(values.size()));
}

template <class T>
void shape_learner<T>::revise(std::int64_t first, std::int64_t end,
                              const std::function<void(std::int64_t, view<T>)>& amend) {
    first = std::max(first, d_outdated.first);
    end = std::min(end - kept, d_outdated.second);
    if (!knows_shape() || first >= end) {
        return;
    }
    d_outdated.first = end;
    for (example& one : d_bank) {
        // One that is really two sparks is better left as it was fitted.
        if (one.first >= first && one.first < end && one.whole && one.error < 4 * d_typical_error) {
            d_work.all().copy_from(one.removed.all(), kept);
            one.removed.clear();
            d_shape.add(one.fit, 1, one.removed.all());
            d_ops->combine(1, d_work.all(), -1, one.removed.all(), d_work.all(), kept);
            amend(one.first, d_work.all().first(kept));
        }
    }
}

template class shape_learner<float>;
template class shape_learner<cfloat>;

} // namespace gr::correntropy::dsp
