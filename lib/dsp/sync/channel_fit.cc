// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/channel_fit.h"

#include "dsp/frontend/fourier.h"
#include "dsp/frontend/response.h"

#include <algorithm>

namespace gr::correntropy::dsp {
namespace {

// The carrier's phase is fitted afresh for each run of this many samples.
constexpr int phase_run = 64;
constexpr float least_known = 0.3F;
// A first fit ends once its rounds leave more than this share of the error.
constexpr float stalled = 0.99F;
constexpr int most_rounds = 40;
constexpr int longest_memory = 8; // fits
// Residuals over this many times their mean power are impulses.
constexpr float outlier = 8;
// At -3 dB the right decisions still explain a third of the power.
constexpr float least_explained = 0.2F;

} // namespace

channel_fit::channel_fit(int reach, int symbols)
    : d_reach(reach), d_length(4 * reach + 1), d_taps(d_length), d_gradient(d_length),
      d_step(d_length), d_sent(2 * symbols), d_model(d_sent.size()), d_residual(d_sent.size()),
      d_impulses(d_sent.size()), d_work(d_sent.size()), d_zeroed(d_sent.size()) {}

void channel_fit::predict(const buffer<cfloat>& taps, buffer<cfloat>& out) const {
    out.clear();
    d_ops.filter(d_sent.all(), taps.all(), d_length, out.all(), d_count);
}

/// Turns each run of `y` to face the model, and scales all of them alike.
void channel_fit::align(const cfloat* y) {
    predict(d_taps, d_model);
    double match = 1e-30;
    const float usual = d_ops.energy(d_model.all(), d_count) / float(d_count);
    cfloat turn = 1;
    for (int first = 0; first < d_count; first += phase_run) {
        const int last = std::min(first + phase_run, d_count);
        cfloat sum = 0;
        for (int n = first; n < last; ++n) {
            sum += d_model[n] * std::conj(y[n] * d_back[n]);
        }
        const float size = std::abs(sum);
        match += size;
        // A run whose symbols were mostly erased goes on from the last.
        const float known = d_ops.energy(d_model.all() + first, last - first) / float(last - first);
        turn = size > 0 && known > least_known * usual ? sum / size : turn;
        for (int n = first; n < last; ++n) {
            d_back[n] *= turn;
        }
    }
    const auto gain = float(d_ops.dot(d_model.all(), d_model.all(), d_count).real() / match);
    for (int n = 0; n < d_count; ++n) {
        d_back[n] *= gain;
        d_residual.set(n, y[n] * d_back[n] - d_model[n]);
    }
}

void channel_fit::find_residual() {
    const float limit =
        outlier * d_ops.dot(d_residual.all(), d_residual.all(), d_count).real() / float(d_count);
    d_impulses.all().copy_from(d_residual.all(), d_count);
    d_ops.normalise(d_residual.all(), d_count, 0, 1, limit, d_residual.all(), d_zeroed.all());
}

/// One step of conjugate gradients, with its best length times `share`. It is a step of steepest
/// descent if `last_slope` is infinite. Returns the gradient's energy, which is the next one's.
float channel_fit::improve_taps(float share, float last_slope) {
    d_gradient.clear();
    d_ops.gradient(d_sent.all(), d_residual.all(), d_count, d_gradient.all(), d_length);
    const float slope = d_ops.energy(d_gradient.all(), d_length) + 1e-30F;
    d_ops.combine(1, d_gradient.all(), slope / last_slope, d_step.all(), d_step.all(), d_length);
    predict(d_step, d_work);
    const float gain = d_ops.dot(d_gradient.all(), d_step.all(), d_length).real();
    const float bend = d_ops.energy(d_work.all(), d_count) + 1e-30F;
    d_ops.combine(1, d_taps.all(), share * gain / bend, d_step.all(), d_taps.all(), d_length);
    return slope;
}

/// White data needs three or four rounds, and data that repeats many more.
void channel_fit::fit_afresh(const cfloat* y) {
    d_taps.clear();
    for (int n = 0; n < d_count; ++n) {
        d_residual.set(n, y[n] * d_back[n]);
    }
    float error = HUGE_VALF;
    float slope = HUGE_VALF;
    for (int round = 0, stalls = 0; round < most_rounds && stalls < 2; ++round) {
        slope = improve_taps(1, slope);
        align(y);
        const float before = std::exchange(error, d_ops.energy(d_residual.all(), d_count));
        stalls = error > stalled * before ? stalls + 1 : 0;
    }
}

/// Taking it out of the residual keeps the taps from following the clock.
void channel_fit::take_out_lateness(reading& found) {
    // The five-point derivative, by the symbol, less the part that a change of phase explains.
    d_work.clear();
    const view<cfloat> p = d_model.all();
    const span<cfloat> slope = d_work.all() + 2;
    const int count = d_count - 4;
    d_ops.combine(4.0F / 3, p + 3, -4.0F / 3, p + 1, slope, count);
    d_ops.combine(1, slope, -1.0F / 6, p + 4, slope, count);
    d_ops.combine(1, slope, 1.0F / 6, p, slope, count);
    const cfloat along = d_ops.dot(slope, p + 2, count) / d_ops.dot(p + 2, p + 2, count);
    d_ops.combine(1, slope, -along, p + 2, slope, count);

    const span<cfloat> residual = d_residual.all() + 2;
    const float energy = d_ops.dot(slope, slope, count).real() + 1e-20F;
    found.lateness = d_ops.dot(residual, slope, count).real() / energy;
    d_ops.combine(1, residual, -float(found.lateness), slope, residual, count);
    found.lateness_variance = d_ops.dot(residual, residual, count).real() / float(count) / energy;
}

auto channel_fit::measure(const signal& y, const signal& sent, double frequency)
    -> std::optional<reading> {
    d_count = int(y.size()) - 2 * margin();
    d_ops.split(sent.data(), int(sent.size()), d_sent.all());
    excerpt scaled{{y.begin() + margin(), y.end() - margin()}};
    const double rms = scaled.normalise();
    d_back.assign(d_count, 1);
    stream_ops::mix(d_back.data(), d_count, {0, -frequency / 2}, d_back.data());

    if (d_fits == 0) {
        fit_afresh(scaled.samples.data());
    } else {
        align(scaled.samples.data());
    }
    find_residual();
    const float noise = d_ops.dot(d_residual.all(), d_residual.all(), d_count).real();
    if (!(d_ops.dot(d_model.all(), d_model.all(), d_count).real() > least_explained * noise)) {
        forget();
        return std::nullopt;
    }

    d_level = float(rms) / std::abs(d_back.front());
    double turned = 0; // beyond what was given
    const int runs = (d_count - 1) / phase_run;
    for (int run = 0; run < runs; ++run) {
        const cfloat step = d_back[run * phase_run] * std::conj(d_back[(run + 1) * phase_run]);
        turned += wrapped(cycles_of(step) - frequency * phase_run / 2);
    }
    reading found{0, 0, frequency + 2 * turned / (std::max(runs, 1) * phase_run), d_fits == 0};
    take_out_lateness(found);
    d_fits = std::min(d_fits + 1, longest_memory);
    improve_taps(1 / float(d_fits), HUGE_VALF);
    publish();
    return found;
}

signal channel_fit::leftover(bool with_impulses) const {
    const float gain = d_level / std::abs(d_back.front());
    signal rest(d_count);
    for (int n = 0; n < d_count; ++n) {
        const bool restored = with_impulses && d_zeroed[n] > 0;
        rest[n] = (restored ? d_impulses[n] : d_residual[n]) * std::conj(d_back[n]) * gain;
    }
    return rest;
}

auto channel_fit::model() -> fitted {
    predict(d_taps, d_work);
    fitted found{signal(d_length), signal(d_count), 0, d_level};
    for (int k = 0; k < d_length; ++k) {
        found.response[k] = d_taps[d_length - 1 - k];
    }
    for (int n = 0; n < d_count; ++n) {
        found.noise[n] = d_residual[n] + d_model[n] - d_work[n];
        found.tap_variance += 2 * power(found.noise[n]) / (double(d_count) * (d_count - d_length));
    }
    return found;
}

void channel_fit::publish() {
    d_response.resize(d_length);
    for (int k = 0; k < d_length; ++k) {
        d_response[k] = d_taps[d_length - 1 - k];
    }
    d_response = normalised_response(std::move(d_response));
}

double snr_behind(double mer_db, const signal& response) {
    if (response.empty()) {
        return mer_db;
    }
    // The response holds the pulse twice, so the folded power of the pulse alone is about the sum
    // of the two aliases' sizes, squared.
    const int size = power_of_two(4.0 * double(response.size()));
    const signal spectrum = dft(response, size);
    std::vector<double> gains(size / 2);
    double mean = 0;
    for (int k = 0; k < size / 2; ++k) {
        gains[k] = power(std::abs(spectrum[k]) + std::abs(spectrum[k + size / 2]));
        mean += 2 * gains[k] / size;
    }
    double snr_db = mer_db;
    for (int round = 0; round < 20; ++round) {
        double error = 0;
        for (const double gain : gains) {
            error += 2.0 / size / (1 + std::pow(10, snr_db / 10) * gain / mean);
        }
        snr_db += mer_db - 10 * std::log10(1 / error - 1);
    }
    return snr_db;
}

} // namespace gr::correntropy::dsp
