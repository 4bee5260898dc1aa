// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/survey/echo_profile.h"

#include "dsp/frontend/fourier.h"

#include <algorithm>

namespace gr::correntropy::dsp {
namespace {

constexpr double false_echoes = 1e-3;
// An echo between two symbols shows this many lags to each side of its peak.
constexpr int skirt = 2;
constexpr int grid = 1024;
// A null is taken to be no deeper than this, since an equalizer would not fill it in.
constexpr float deepest_null = 0.02F;

/// The inverse of the minimum-phase filter with this autocorrelation, by way of the cepstrum.
signal whitener(const signal& correlation) {
    signal logs = dft(correlation, grid);
    for (cfloat& value : logs) {
        value = std::log(std::max(2 * value.real() - 1, deepest_null)) / grid;
    }
    signal cepstrum = inverse_dft(logs);
    cepstrum.resize(grid / 2);
    cepstrum[0] = 0;
    signal response = dft(cepstrum, grid);
    for (cfloat& value : response) {
        value = std::exp(-value) / float(grid);
    }
    signal taps = inverse_dft(response);
    taps.resize(grid / 2);
    return taps;
}

} // namespace

excerpt echo_profile::undone(excerpt y) const {
    const int size = power_of_two(double(y.samples.size() + 2 * inverse.size()));
    signal spaced(2 * inverse.size());
    for (std::size_t k = 0; k < inverse.size(); ++k) {
        spaced[2 * k] = inverse[k] / float(size);
    }
    signal spectrum = dft(y.samples, size);
    const signal gains = dft(spaced, size);
    std::transform(gains.begin(), gains.end(), spectrum.begin(), spectrum.begin(),
                   std::multiplies());
    std::copy_n(inverse_dft(spectrum).begin(), y.size(), y.samples.begin());
    return y;
}

echo_profile measure_echoes(excerpt y, double tolerance) {
    const int symbols = y.size() / 2;
    const int lags = std::min(echo_profile::longest_echo, symbols / 8);
    y.normalise();
    signal spectrum = dft(y.samples, power_of_two(y.size() + 2 * lags));
    for (cfloat& value : spectrum) {
        value = power(value);
    }
    const signal all = inverse_dft(spectrum);
    // At whole symbols the pulse itself has no correlation, whatever the timing.
    const auto at = [&all](int lag) { return all[2 * lag] / (all[0].real() + 1e-30F); };

    // Bartlett's variance of a correlation that is really 0.
    double variance = 1;
    for (int lag = 1; lag <= lags; ++lag) {
        variance += 2 * power(at(lag));
    }
    const double needed = variance / symbols * std::log(lags / false_echoes);
    echo_profile found;
    signal kept(lags + 1);
    kept[0] = 1;
    for (int lag = 1; lag <= lags; ++lag) {
        if (power(at(lag)) > needed) {
            found.spread = lag;
            for (int near = std::max(lag - skirt, 1); near <= std::min(lag + skirt, lags); ++near) {
                kept[near] = power(at(near)) > variance / symbols ? at(near) : 0;
            }
        }
    }
    found.inverse = whitener(kept);
    double allowed = 0;
    for (const cfloat tap : found.inverse) {
        allowed += tolerance * power(tap);
    }
    while (found.inverse.size() > 1 && (allowed -= power(found.inverse.back())) > 0) {
        found.inverse.pop_back();
    }
    found.ringing = int(found.inverse.size()) - 1;
    return found;
}

} // namespace gr::correntropy::dsp
