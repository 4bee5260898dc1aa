// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sparks/background.h"

namespace gr::correntropy::dsp {
namespace {

// The spectrum is modelled down to 60 dB below its mean, which sums of floats still resolve.
constexpr double depth = 1e-6;
constexpr double memory = 8; // stretches
constexpr int taper_length = 64;
constexpr int padded_response = 64;

} // namespace

template <class T>
background<T>::background(const array_ops<T>& ops)
    : d_ops(&ops), d_response(padded_response), d_forward(order + 1), d_backward(order + 1),
      d_taper(length), d_tapered(length) {
    for (int k = 0; k < length; ++k) {
        const double rise = std::min((std::min(k, length - 1 - k) + 0.5) / taper_length, 1.0);
        d_taper.set(k, float(power(std::sin(M_PI / 2 * rise))));
    }
    adopt({1});
}

template <class T>
void background<T>::adopt(const lags& taps) {
    d_dc_gain = 0;
    for (int j = 0; j <= order; ++j) {
        d_response.set(j, T(taps[j]));
        d_forward.set(order - j, T(taps[j]));
        d_backward.set(j, conjugate(T(taps[j])));
        d_dc_gain += T(taps[j]);
        d_precision[j] = 0;
        for (int k = j; k <= order; ++k) {
            d_precision[j] += taps[k] * conjugate(taps[k - j]);
        }
    }
}

template <class T>
void background<T>::whiten(view<T> x, T offset, span<T> errors, int count) const {
    d_ops->fill(-offset * d_dc_gain, errors, count);
    d_ops->filter(x - order, d_forward.all(), order + 1, errors, count);
}

template <class T>
void background<T>::whiten_roughly(view<T> x, span<T> errors, int count) const {
    T gain{};
    for (int j = 0; j <= rough_order; ++j) {
        gain += d_rough[j];
    }
    d_ops->fill(-d_mean * gain, errors, count);
    d_ops->filter(x - rough_order, d_rough.all(), rough_order + 1, errors, count);
}

template <class T>
void background<T>::blame(view<T> errors, span<T> out, int count) const {
    d_ops->fill(0, out, count);
    d_ops->filter(errors, d_backward.all(), order + 1, out, count);
}

template <class T>
float background<T>::share_within(double centre, double width) const {
    constexpr int points = 12;
    cfloat turn = std::polar(1.0F, float(-2 * M_PI * (centre - width / 2 + width / points / 2)));
    const cfloat step = std::polar(1.0F, float(-2 * M_PI * width / points));
    float total = 0;
    for (int n = 0; n < points; ++n, turn *= step) {
        cfloat gain = 0;
        for (int j = order; j >= 0; --j) {
            gain = gain * turn + d_response[j];
        }
        total += 1 / (power(gain) + least_power);
    }
    return total * d_unpredicted * float(width / points);
}

template <class T>
double background<T>::error_on(const lags& stretch) const {
    double error = std::real(d_precision[0] * stretch[0]);
    for (int lag = 1; lag <= order; ++lag) {
        error += 2 * std::real(d_precision[lag] * conjugate(stretch[lag]));
    }
    return error;
}

template <class T>
float background<T>::learn(view<T> x, bool again) {
    const span<T> y = d_tapered.all();
    // A weighted mean, into which signals away from DC hardly leak.
    const T shift = d_ops->dot(x, d_taper.all(), length) / float(length - taper_length);
    d_ops->multiply(x, d_taper.all(), y, length);
    d_ops->combine(1, y, -shift, d_taper.all(), y, length);
    lags own;
    for (int lag = 0; lag <= order; ++lag) {
        own[lag] = wide<T>(d_ops->dot(y + lag, y, length - lag)) / double(length);
    }
    if (!again) {
        d_earlier = d_lags;
    }
    if (std::real(own[0]) < least_power) {
        d_mean += shift;
        return 1;
    }
    own[0] *= 1 + depth;
    d_least_error = float(depth * std::real(own[0]));
    const double before = error_on(own) + power(shift * d_dc_gain);

    // Each stretch counts by its own error. So a new signal shows at once, and loud noise, or a
    // spark that was missed, does not fill in the spectrum for long.
    const double weight = 1 / (levinson<order>(own, depth).left * std::real(own[0]));
    d_weight = std::max(weight, d_weight / 2);
    d_mean += shift * float(weight / d_weight);
    for (int lag = 0; lag <= order; ++lag) {
        d_lags[lag] = (1 - 1 / memory) * d_earlier[lag] + weight * own[lag];
    }
    const auto fitted = levinson<order>(d_lags, depth);
    adopt(fitted.taps);
    d_unpredicted = fitted.left;
    std::array<wide<T>, rough_order + 1> first_lags;
    std::copy_n(d_lags.begin(), first_lags.size(), first_lags.begin());
    const auto rough = levinson<rough_order>(first_lags, depth);
    for (int j = 0; j <= rough_order; ++j) {
        d_rough.set(rough_order - j, T(rough.taps[j]));
    }
    d_rough_ratio = rough.left / fitted.left;
    return float(error_on(own) / before);
}

template class background<float>;
template class background<cfloat>;

} // namespace gr::correntropy::dsp
