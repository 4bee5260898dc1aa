// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/acquire/channel_guess.h"

#include "dsp/frontend/fourier.h"
#include "dsp/model/channel_sums.h"

namespace gr::correntropy::dsp {
namespace {

// The share of the spectrum's lowest power that is taken for noise.
constexpr float noise_share = 0.7F;
// A guess is about this wrong, against the input's power, and its paths below this are only errors.
constexpr float guess_error = 0.02F;
constexpr float least_path = 0.003F;
constexpr int fitting_rounds = 3;

/// Where the window's first symbol lies in its rows.
template <class T>
int first_index(const window<T>& input) {
    return input.setup().layout.past + input.setup().layout.slack;
}

} // namespace

template <class T>
input_spectrum::input_spectrum(const window<T>& input) {
    const signal shape = hann(bins);
    const int segments = input.count() / (bins / 2) - 1;
    const float scale = 8 / (3.0F * bins * float(segments)); // Hann's window keeps 3/8 of the power
    signal segment(bins);
    for (const buffer<T>& row : input.rows()) {
        for (int n = 0; n < segments; ++n) {
            for (int k = 0; k < bins; ++k) {
                segment[k] = row[first_index(input) + n * bins / 2 + k] * shape[k].real();
            }
            const signal spectrum = dft(segment, bins);
            for (int k = 0; k < bins; ++k) {
                d_powers[k] += scale * power(spectrum[k]);
            }
        }
    }
}

float input_spectrum::feedback_gain() const {
    float inverse = 0;
    float logarithm = 0;
    for (const float level : d_powers) {
        inverse += 1 / ((level + 1e-9F) * bins);
        logarithm += std::log(level + 1e-9F) / bins;
    }
    return inverse * std::exp(logarithm);
}

bool input_spectrum::has_empty_band() const {
    constexpr float low_floor = 0.005F; // the rows have unit power
    const float floor = std::min(3 * least(), low_floor);
    return std::count_if(d_powers.begin(), d_powers.end(),
                         [floor](float level) { return level < floor; }) > bins / 4;
}

template <class T>
channel_model<T> guess_channel(const window<T>& input, const input_spectrum& spectrum,
                               view<T> filtered) {
    constexpr int bins = input_spectrum::bins;
    constexpr int reach = channel_model<T>::reach;
    const int rows = input.setup().layout.rows;
    channel_sums<T> sums(input.setup().ops, rows);
    const channel_model<T> none(rows, 0);
    sums.add(none, input.rows(), nullptr, first_index(input) + reach, filtered + reach,
             input.count() - 2 * reach);
    const channel_model<T> correlation = sums.improved(none, 1, 1);

    std::vector<signal> spectra(rows, signal(bins));
    std::array<float, bins> total{};
    for (int row = 0; row < rows; ++row) {
        for (int delay = -reach; delay <= reach; ++delay) {
            bin(spectra[row], delay) = correlation.at(row, delay);
        }
        spectra[row] = dft(spectra[row], bins);
        for (int k = 0; k < bins; ++k) {
            total[k] += power(spectra[row][k]);
        }
    }
    const float noise = noise_share * spectrum.least();
    channel_model<T> guess(rows, noise / float(rows) + guess_error);
    for (int row = 0; row < rows; ++row) {
        for (int k = 0; k < bins; ++k) {
            spectra[row][k] *= std::sqrt((spectrum[k] - noise) / (total[k] + 1e-12F)) / bins;
        }
        const signal response = inverse_dft(spectra[row]);
        for (int delay = -reach; delay <= reach; ++delay) {
            guess.set(row, delay, as_sample<T>(bin(response, delay)));
        }
    }
    guess.trim(guess, least_path * float(rows));
    return guess;
}

template <class T>
channel_model<T> fit_channel(const window<T>& input, const candidate<T>& fit) {
    constexpr int reach = channel_model<T>::reach;
    const link_setup<T>& setup = input.setup();
    buffer<T> sent(input.count());
    setup.judge.decide(setup.symbols.points, fit.outputs.all(), sent.size(), sent.all(), {});
    for (int k = 0; k < sent.size(); ++k) {
        sent.set(k, sent[k] * conjugate(fit.turn[k]));
    }
    channel_model<T> channel(setup.layout.rows, 0);
    channel_sums<T> sums(setup.ops, channel.rows);
    for (int round = 0; round < fitting_rounds; ++round) {
        sums.clear();
        sums.add(channel, input.rows(), nullptr, first_index(input) + reach, sent.all() + reach,
                 input.count() - 2 * reach);
        channel = sums.improved(channel, 1, 1);
    }
    return channel;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define CORRENTROPY_INSTANTIATE(T)                                                                 \
    template input_spectrum::input_spectrum(const window<T>&);                                     \
    template channel_model<T> guess_channel(const window<T>&, const input_spectrum&, view<T>);     \
    template channel_model<T> fit_channel(const window<T>&, const candidate<T>&);
// NOLINTEND(bugprone-macro-parentheses)
CORRENTROPY_INSTANTIATE(float)
CORRENTROPY_INSTANTIATE(cfloat)
#undef CORRENTROPY_INSTANTIATE

} // namespace gr::correntropy::dsp
