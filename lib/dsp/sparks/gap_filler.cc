// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sparks/gap_filler.h"

namespace gr::correntropy::dsp {
namespace {

// Rounds of expectation and maximisation. More would fit the variances to the noise.
constexpr int rounds = 3;

} // namespace

/// Leaves each sample's expected power in d_priors.
template <class T>
void gap_filler<T>::solve(const background<T>& model, int count, float level) {
    d_precision.reset(count);
    d_solution.resize(count);
    for (int i = 0; i < count; ++i) {
        for (int j = 0; j <= i; ++j) {
            d_precision(i, j) = model.precision(i - j);
        }
        d_precision(i, i) += level / d_priors[i];
        d_solution[i] = d_blame[i];
    }
    d_precision.factor();
    d_precision.solve(d_solution.data());
    d_excess.clear();
    d_doubt = 0;
    for (int i = 0; i < count; ++i) {
        const double variance = level * d_precision.inverse_at(i);
        d_excess.set(i, T(d_solution[i]));
        d_doubt += float(variance);
        d_priors[i] = power(d_solution[i]) + variance + least_power;
    }
}

template <class T>
void gap_filler<T>::fit_erased(const background<T>& model, view<T> errors, int count, float level) {
    model.blame(errors, d_blame.all(), count);
    d_priors.assign(count, HUGE_VAL);
    solve(model, count, level);
}

template <class T>
void gap_filler<T>::fit_hit(const background<T>& model, view<T> errors, int count, float level) {
    model.blame(errors, d_blame.all(), count);
    // The errors give only the part of each hit that lies outside the signal's band, so the
    // first guess is generous.
    d_priors.resize(count);
    for (int i = 0; i < count; ++i) {
        const float near = power(errors[std::max(i - 1, 0)]) + power(errors[i]);
        d_priors[i] = 4 * (near + power(errors[i + 1]) + double(level));
    }
    for (int round = 0; round < rounds; ++round) {
        solve(model, count, level);
    }
}

template <class T>
void gap_filler<T>::blank(view<T> samples, int count, float signal) {
    d_excess.clear();
    d_excess.all().copy_from(samples, count);
    d_doubt = signal * float(count);
}

template class gap_filler<float>;
template class gap_filler<cfloat>;

} // namespace gr::correntropy::dsp
