// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/linear_prediction.h"

namespace gr::correntropy::dsp {

/// The signals and the noise that sparks fall on, as DC and an autoregressive process.
///
/// Its prediction errors are white, so least squares on them weights each frequency by the inverse
/// of the spectrum: the empty band beside a signal measures what lies on top of that signal.
template <class T>
class background {
public:
    static constexpr int order = 15;
    /// Of the stretches that it learns from.
    static constexpr int length = 384;

    explicit background(const array_ops<T>& ops);

    T mean() const { return d_mean; }
    void set_mean(T mean) { d_mean = mean; }
    /// Errors below this power are rounding.
    float least_error() const { return d_least_error; }
    /// The errors that a sample of 1 causes, followed by zeros.
    view<T> response() const { return d_response.all(); }
    /// The inverse covariance between samples `lag` apart, for errors of unit power.
    wide<T> precision(int lag) const {
        return std::abs(lag) > order ? 0
               : lag < 0             ? conjugate(d_precision[-lag])
                                     : d_precision[lag];
    }

    /// The share of the power that lies in a band, in cycles a sample. Lines hardly count.
    float share_within(double centre, double width) const;

    /// The errors of `x` less `offset`. It reads `order` samples before `x`.
    void whiten(view<T> x, T offset, span<T> errors, int count) const;
    /// The same with far fewer taps, which leave rough_ratio() times the errors' power.
    void whiten_roughly(view<T> x, span<T> errors, int count) const;
    float rough_ratio() const { return d_rough_ratio; }
    /// The adjoint, which gives how far each sample's change would lower the errors' energy. It
    /// reads `order` errors past `count`.
    void blame(view<T> errors, span<T> out, int count) const;

    /// Takes in a stretch from which mean() is gone, and gives the share of its errors that the new
    /// model leaves. If `again`, the stretch replaces the last one.
    float learn(view<T> x, bool again);

private:
    static constexpr int rough_order = 3;
    using lags = std::array<wide<T>, order + 1>;

    void adopt(const lags& taps);
    double error_on(const lags& stretch) const;

    const array_ops<T>* d_ops;
    T d_mean{};
    float d_least_error = least_power;
    float d_unpredicted = 1; // the errors' share of the power
    double d_weight = 0;     // of the best of the last few stretches
    lags d_earlier{}, d_lags{}, d_precision{};
    buffer<T> d_response, d_forward, d_backward, d_taper, d_tapered;
    T d_dc_gain{};
    buffer<T> d_rough{rough_order + 1};
    float d_rough_ratio = 0;
};

} // namespace gr::correntropy::dsp
