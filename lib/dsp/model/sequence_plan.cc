// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/model/sequence_plan.h"

#include "dsp/core/positive_solver.h"

namespace gr::correntropy::dsp {
namespace {

// Added to the noise in every direction, against its own power and the input's, so that an empty
// band gets no weight and a small error of the model does no harm.
constexpr double noise_ridge = 0.01;
constexpr double input_ridge = 2e-5;
// The prefilter reads this many symbols more than the channel is long.
constexpr int prefilter_margin = 18;
// Feedback that would take out less than this share of the noise is left off.
constexpr float negligible_feedback = 0.01F;

// Squared spacings over the noise: at the first a linear equalizer errs once in 10,000 symbols, and
// below the second, with feedback, sequences can't be told from a denser constellation's.
constexpr float clean_contrast = 33;
constexpr float least_contrast = 7;
// The share by which feedback must cut the error power: where errors are common, and how much more
// where they are nearly gone.
constexpr float least_gain = 0.12F;
constexpr float clean_gain = 0.2F;
constexpr float hysteresis = 1.4F;

/// Successive samples of the input, counted from the first of the output's own symbol.
template <class T>
class sample_window {
public:
    sample_window(const channel_model<T>& channel, int sps, int first, int count)
        : d_channel(channel), d_sps(sps), d_first(first), d_count(count) {}

    int row(int i) const { return d_first + i - time(i) * d_channel.rows; }
    int time(int i) const { return int(std::floor(float(d_first + i) / float(d_channel.rows))); }
    /// What the symbol `later` after the output's own adds to sample i.
    wide<T> path(int i, int later) const { return d_channel.at(row(i), time(i) - later); }

    /// Multiplies the columns of `right` by the inverse covariance of the noise and the symbols:
    /// all of them, or only those after the output's own.
    bool solve(bool all_symbols, std::vector<wide<T>>& right) const {
        const int rows = d_channel.rows;
        const auto [earliest, latest] = d_channel.extent();
        std::vector<wide<T>> covariance(std::size_t(d_count) * d_count);
        std::vector<wide<T>> next(d_count);
        for (int i = 0; i < d_count && !all_symbols; ++i) {
            next[i] = path(i, 1);
        }
        for (int j = 0; j < d_count; ++j) {
            wide<T>* const column = &covariance[std::size_t(j) * d_count];
            // One symbol further down a diagonal, the sum gains one product.
            for (int i = j; i < d_count && j >= rows; ++i) {
                column[i] = column[i - rows * (d_count + 1)] + next[i] * conjugate(next[j]);
            }
            for (int i = j; i < d_count && j < rows; ++i) {
                column[i] = noise_between(i, j);
                const int oldest = time(j) - latest;
                for (int m = all_symbols ? oldest : 1; m <= time(j) - earliest; ++m) {
                    column[i] += path(i, m) * conjugate(path(j, m));
                }
            }
        }
        return solve_positive(covariance.data(), d_count, right.data(),
                              int(right.size()) / d_count);
    }

    /// The filter with conj(`weights`) times `gain` for taps, for the symbol at `own_time`.
    row_filter<T> filter(const wide<T>* weights, double gain, int own_time = 0) const {
        row_filter<T> made{time(0) - own_time, time(d_count - 1) - time(0) + 1,
                           buffer<T>(d_channel.rows * row_filter<T>::most_columns)};
        for (int i = 0; i < d_count; ++i) {
            made.taps.set(row(i) * made.most_columns + time(i) - time(0),
                          T(conjugate(weights[i]) * gain));
        }
        return made;
    }

    wide<T> output_of(const wide<T>* weights, int later) const {
        wide<T> sum{};
        for (int i = 0; i < d_count; ++i) {
            sum += conjugate(weights[i]) * path(i, later);
        }
        return sum;
    }

    std::vector<wide<T>> own_paths() const {
        std::vector<wide<T>> paths(d_count);
        for (int i = 0; i < d_count; ++i) {
            paths[i] = path(i, 0);
        }
        return paths;
    }

private:
    /// The triangular window on the lags keeps the noise's spectrum positive.
    wide<T> noise_between(int i, int j) const {
        const double apart = time(i) - time(j) + double(row(i) % d_sps - row(j) % d_sps) / d_sps;
        const double taper = std::max(1 - std::abs(apart) / d_channel.noise_lags, 0.0);
        return wide<T>(d_channel.correlation(row(i), row(j), time(i) - time(j))) * taper +
               (i == j ? noise_ridge * d_channel.noise_power() + input_ridge : 0);
    }

    const channel_model<T>& d_channel;
    int d_sps;
    int d_first;
    int d_count;
};

template <class T>
bool design_feedback(const tap_layout& layout, sequence_plan<T>& plan) {
    const auto [earliest, latest] = plan.channel.extent();
    const int first = earliest - 1;
    const int columns = std::min(latest - first + prefilter_margin, plan.prefilter.most_columns);
    const sample_window<T> samples(plan.channel, layout.sps, first * layout.rows,
                                   columns * layout.rows);
    std::vector<wide<T>> weights = samples.own_paths();
    if (!samples.solve(false, weights)) {
        return false;
    }
    const double lead = std::sqrt(1 + std::real(samples.output_of(weights.data(), 0)));
    std::vector<T> row{T(float(lead))};
    for (int age = 1; age <= latest - first; ++age) {
        row.push_back(T(samples.output_of(weights.data(), -age) / lead));
    }
    for (float cut = 0; row.size() > 1 && (cut += power(row.back())) < negligible_feedback;) {
        row.pop_back();
    }
    plan.prefilter = samples.filter(weights.data(), 1 / lead);
    plan.feedback = buffer<T>(std::min(int(row.size()), plan.most_feedback));
    for (int age = 0; age < plan.feedback.size(); ++age) {
        plan.feedback.set(age, row[age]);
    }
    return lead > 1.01 && lead < 1e6;
}

/// The Wiener taps and the surprise filters, which invert the same covariance.
template <class T>
bool design_linear(const tap_layout& layout, sequence_plan<T>& plan, link_model<T>& model) {
    const int rows = layout.rows;
    const int count = std::min(layout.num_taps, (2 * plan.surprise_reach - 1) * rows);
    const int lowest = std::clamp(-model.slide * rows + (rows - count) / 2, layout.earliest,
                                  layout.latest - count + 1);
    const sample_window<T> samples(plan.channel, layout.sps, lowest + model.slide * rows, count);
    std::vector<wide<T>> weights = samples.own_paths();
    weights.resize(std::size_t(count) * (1 + rows));
    const int middle = (count - rows) / 2;
    for (int n = 0; n < rows; ++n) {
        weights[count * (1 + n) + middle + n] = 1;
    }
    if (!samples.solve(true, weights)) {
        return false;
    }
    plan.surprise.resize(rows);
    for (int n = 0; n < rows; ++n) {
        plan.surprise[samples.row(middle + n)] =
            samples.filter(&weights[count * (1 + n)], 1, samples.time(middle + n));
    }
    const double gain = std::max(std::real(samples.output_of(weights.data(), 0)), 1e-3);
    model.taps.clear();
    for (int i = 0; i < count; ++i) {
        model.taps.set(layout.slot(lowest + i), T(conjugate(weights[i]) / gain));
    }
    model.bias = 0;
    model.noise = std::clamp(float(1 / gain - 1), least_noise, most_noise);
    return true;
}

} // namespace

template <class T>
bool sequences_pay(const alphabet<T>& symbols, float linear_noise, float feedback_noise,
                   bool in_use) {
    const float contrast = power(symbols.points.spacing()) * half_dimensions<T>;
    const float slack = in_use ? hysteresis : 1;
    const float cleanness = contrast / (clean_contrast * linear_noise);
    const float needed = (least_gain + clean_gain * power(cleanness / slack)) / power(slack);
    return cleanness < slack && (in_use || contrast > least_contrast * feedback_noise) &&
           linear_noise > (1 + needed) * feedback_noise;
}

template <class T>
float rival_evidence(const alphabet<T>& symbols) {
    // Evenly spread symbols beat Gaussian ones by ln(pi e / 6), and any points can be fitted to
    // them.
    constexpr float even_spread = 0.353F;
    constexpr int tried = 256;
    const std::vector<T>& points = symbols.points.points();
    if constexpr (is_complex<T>) {
        // The points themselves, with their carrier lost.
        float error = 0;
        for (int n = 0; n < tried; ++n) {
            const T spun =
                points[n * std::size_t(1021) % points.size()] * std::polar(1.0F, float(n));
            error += power(spun - symbols.points.nearest(spun)) / tried;
        }
        return std::max(even_spread, -std::log(error * float(points.size())));
    }
    return even_spread / 2;
}

template <class T>
bool plan_sequences(const link_setup<T>& setup, const channel_model<T>& channel,
                    link_model<T>& model, bool all) {
    sequence_plan<T> plan{channel, {}, buffer<T>(), {}};
    if (!design_feedback(setup.layout, plan)) {
        return false;
    }
    if (!all && model.sequence) {
        plan.surprise = model.sequence->surprise;
    } else if (!design_linear(setup.layout, plan, model)) {
        return false;
    }
    model.sequence = std::make_shared<const sequence_plan<T>>(std::move(plan));
    return true;
}

template <class T>
T response_through(const tap_layout& layout, const link_model<T>& model,
                   const channel_model<T>& channel, int delay) {
    T sum{};
    for (int offset = layout.earliest; offset <= layout.latest; ++offset) {
        const int time = layout.column(offset) - layout.past + model.slide;
        sum += model.taps[layout.slot(offset)] * channel.at(layout.row(offset), time + delay);
    }
    return sum;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define CORRENTROPY_INSTANTIATE(T)                                                                 \
    template float rival_evidence(const alphabet<T>&);                                             \
    template bool sequences_pay(const alphabet<T>&, float, float, bool);                           \
    template bool plan_sequences(const link_setup<T>&, const channel_model<T>&, link_model<T>&,    \
                                 bool);                                                            \
    template T response_through(const tap_layout&, const link_model<T>&, const channel_model<T>&,  \
                                int);
// NOLINTEND(bugprone-macro-parentheses)
CORRENTROPY_INSTANTIATE(float)
CORRENTROPY_INSTANTIATE(cfloat)
#undef CORRENTROPY_INSTANTIATE

} // namespace gr::correntropy::dsp
