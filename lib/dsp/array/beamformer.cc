// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/array/beamformer.h"

namespace gr::correntropy::dsp {
namespace {

constexpr double beam_sps = 4;
// The beams come from this many of the latest symbols, and at first from no fewer than that.
constexpr double aiming_window = 2048;
constexpr double first_window = 512;
constexpr double longest_wait = 2048;
// It passes every carrier that is searched, and little else.
constexpr double broad_rolloff = 1;
constexpr double dc_memory = 32'768;
// A mean that is this many times further off than the recent ones is a burst, unless it lasts.
constexpr float sudden_dc = 5;
constexpr float scatter_decay = 0.9F;
// More sparks than this in a symbol are left to the nulls, for so many symbols.
constexpr double thick_sparks = 0.25;
constexpr double thick_spell = 1 << 20;
constexpr int longest_fill = 1024; // samples, so that they stay in the cache

} // namespace

beamformer::beamformer(std::vector<baseband*> inputs, double centre)
    : d_inputs(std::move(inputs)), d_mixer{0, 0, centre}, d_dc(d_inputs.size()),
      d_dc_scatter(d_inputs.size()), d_delays(d_inputs.size()) {
    for (const baseband* input : d_inputs) {
        if (several()) {
            d_wide.push_back(resampler::wide(*input));
            d_broad.push_back(resampler::matched(*input, broad_rolloff));
            d_beams.emplace_back(beam_sps, true).retuned(d_mixer);
        }
        d_list.push_back(several() ? &d_beams.back() : input);
    }
}

double beamformer::latency() const { return several() ? longest_delay + d_wide[0].reach() + 1 : 0; }

double beamformer::head() const {
    double least = HUGE_VAL;
    for (const baseband* input : d_inputs) {
        least = std::min(least, input->head());
    }
    return least;
}

void beamformer::set_centre(double centre) {
    if (centre != d_mixer.frequency) {
        d_mixer = d_mixer.at(d_filled);
        d_mixer.frequency = centre;
        for (baseband& beam : d_beams) {
            beam.retuned(d_mixer);
        }
    }
}

void beamformer::release(double time) {
    d_released = std::max(d_released, time);
    for (baseband& beam : d_beams) {
        beam.release(time);
    }
    for (baseband* input : d_inputs) {
        input->release(several() ? std::min(time, d_filled - aiming_window) - latency() : time);
    }
}

excerpt beamformer::read_input(std::size_t input, resampler& filter, const oscillator& carrier,
                               interval when, double step) const {
    const double delay = d_delays[input];
    oscillator later = carrier;
    later.epoch += delay;
    excerpt read{signal(std::max(std::lround(when.length() / step), 1L)), when.start, step};
    filter.sample({later, d_dc[input], {}}, when.start + delay, step, read.size(),
                  read.samples.data());
    return read;
}

void beamformer::learn_dc() {
    const double end = head();
    const double share = (end - d_dc_end) / std::min(end, dc_memory);
    for (std::size_t a = 0; a < d_inputs.size() && end > d_dc_end; ++a) {
        const cfloat step = d_inputs[a]->mean({d_dc_end, end}) - d_dc[a];
        const float limit = d_dc_scatter[a] > 0 ? sudden_dc * d_dc_scatter[a] : HUGE_VALF;
        d_dc[a] += std::abs(step) < limit ? step * float(share) : 0;
        d_dc_scatter[a] =
            std::max(std::min(std::abs(step), limit), scatter_decay * d_dc_scatter[a]);
    }
    d_dc_end = end;
}

void beamformer::advance(bool ended) {
    if (!several()) {
        return;
    }
    learn_dc();
    const double end = head();
    if (d_weights.empty() && (ended || end >= first_window)) {
        aim();
    }
    if (!d_weights.empty()) {
        fill(ended ? end : end - latency());
    }
}

snapshots beamformer::snapshot(interval when) {
    snapshots inputs;
    for (std::size_t a = 0; a < d_inputs.size(); ++a) {
        inputs.push_back(read_input(a, d_broad[a], d_mixer, when, 0.5).samples);
    }
    return inputs;
}

/// True if the beams have changed.
bool beamformer::aim() {
    d_aimed = head();
    const interval when{std::max(d_aimed - aiming_window, 0.0), d_aimed};
    for (const baseband* input : d_inputs) {
        if (double(input->blemishes(when).size()) > thick_sparks * when.length()) {
            d_thick_until = d_aimed + thick_spell;
        }
    }
    snapshots inputs = snapshot(when);
    const auto reference = std::find_if(inputs.begin(), inputs.end() - 1, [](const signal& input) {
        return excerpt{input}.mean_power() > 0;
    });
    bool moved = false;
    for (std::size_t a = reference - inputs.begin() + 1; a < inputs.size(); ++a) {
        const double late = lateness(*reference, inputs[a], 2 * longest_delay) / 2;
        d_delays[a] = std::clamp<double>(d_delays[a] + late, -longest_delay, longest_delay);
        moved = moved || late != 0;
    }
    if (!moved && !d_weights.empty() && still_suit(d_weights, inputs)) {
        return false;
    }
    d_weights = principal_beams(moved ? snapshot(when) : inputs);
    return true;
}

bool beamformer::aim_again() {
    // The longer the search has to do again, the more rarely.
    const double wait = std::clamp(d_aimed - d_released, first_window, longest_wait);
    if (d_weights.empty() || head() < d_aimed + wait || !aim()) {
        return false;
    }
    const double end = std::exchange(d_filled, std::floor(std::min(d_released, d_filled)));
    d_mixer = d_mixer.at(d_filled);
    for (baseband& beam : d_beams) {
        beam.restart(d_mixer);
    }
    fill(end);
    return true;
}

void beamformer::fill(double end) {
    for (int count = 0;
         (count = int(std::min<double>((end - d_filled) * beam_sps, longest_fill))) > 0;) {
        const interval when{d_filled, d_filled + count / beam_sps};
        std::vector<cfloat*> beams;
        for (baseband& beam : d_beams) {
            std::fill_n(beams.emplace_back(beam.extend(count)), count, 0);
        }
        for (std::size_t a = 0; a < d_inputs.size(); ++a) {
            const excerpt input = read_input(a, d_wide[a], d_mixer, when, 1 / beam_sps);
            for (std::size_t beam = 0; beam < beams.size(); ++beam) {
                stream_ops::add_scaled(input.samples.data(), count, d_weights[beam][a],
                                       beams[beam]);
            }
        }
        d_filled = when.end;
    }
}

} // namespace gr::correntropy::dsp
