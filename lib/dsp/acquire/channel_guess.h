// SPDX-License-Identifier: GPL-3.0-or-later
// First estimates of a channel, from a window and what a linear equalizer makes of it.
#pragma once

#include "dsp/acquire/fit.h"
#include "dsp/model/channel_model.h"

namespace gr::correntropy::dsp {

/// The power of a window's rows together, by frequency.
class input_spectrum {
public:
    static constexpr int bins = 64;

    template <class T>
    explicit input_spectrum(const window<T>& input);

    float operator[](int bin) const { return d_powers[bin]; }
    float least() const { return *std::min_element(d_powers.begin(), d_powers.end()); }
    /// How many times less error feedback leaves than a linear equalizer, whatever the noise: the
    /// spectrum's geometric mean over its harmonic one.
    float feedback_gain() const;
    /// Whether it is at a low floor over a wide band, as when there are more samples a symbol than
    /// were told. Round a null the power rises at once.
    bool has_empty_band() const;

private:
    std::array<float, bins> d_powers{};
};

/// The input's correlation with a Wiener equalizer's output is the channel, even if the eye is
/// closed. A blind equalizer is only near that, so this keeps the phase, and takes the magnitude
/// from the spectrum.
template <class T>
channel_model<T> guess_channel(const window<T>& input, const input_spectrum& spectrum,
                               view<T> filtered);

/// By least squares on the fit's decisions, which must be mostly right.
template <class T>
channel_model<T> fit_channel(const window<T>& input, const candidate<T>& fit);

} // namespace gr::correntropy::dsp
