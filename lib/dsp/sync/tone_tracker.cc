// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/tone_tracker.h"

#include "dsp/survey/tone_search.h"

namespace gr::correntropy::dsp {
namespace {

// The share of each error in a tone that is corrected: the noise that it lets in is 30 dB down.
constexpr float tone_gain = 0.7F;
// A tone that the matched filter all but stops cannot be measured behind it.
constexpr float least_response = 0.05F;
// Two standard deviations, squared. A smaller amplitude may be only noise.
constexpr float tone_significance = 4;

} // namespace

auto tone_tracker::take_out(const oscillator& wave, excerpt& rest) const
    -> std::optional<estimate> {
    const float gain = d_matched.response(wave.frequency_at(rest.middle()));
    if (gain < least_response) {
        return std::nullopt;
    }
    const auto seen = cfloat(sum_of(rest.mixed_down(wave).samples) / double(rest.size()));
    rest.add(-seen, wave);
    // Neighbouring samples share their noise.
    return estimate{seen / gain, float(2 * rest.mean_power() / rest.size())};
}

void tone_tracker::retune(excerpt& rest, tuning& tuned) const {
    const double time = rest.middle();
    for (tone& known : tuned.tones) {
        const oscillator wave = known.wave.at(time) - tuned.carrier;
        const cfloat seen = known.amplitude * d_matched.response(wave.frequency);
        rest.add(seen, wave);
        const signal halves = rest.mixed_down(wave).summed((rest.size() + 1) / 2).samples;
        const double turn = wrapped(cycles_of(halves[1]) - cycles_of(halves[0]));
        const oscillator correction{time, 0, 2 * turn / rest.duration()};
        known.wave = correction + known.wave;
        rest.add(-seen, correction + wave);
    }
}

void tone_tracker::update(excerpt rest, oscillator carrier, tuning& tuned) {
    const double time = rest.middle();
    const auto relative = [&](const oscillator& wave) { return wave.at(time) - carrier; };
    for (auto known = tuned.tones.begin(); known != tuned.tones.end();) {
        const estimate error = take_out(relative(known->wave), rest).value_or(estimate{});
        const std::complex<double> measured = known->amplitude + error.amplitude;
        const double turn = cycles_of(measured * std::conj(std::complex<double>(known->amplitude)));
        known->wave = known->wave.at(time);
        known->wave.frequency += power(tone_gain) * turn / (time - d_last_time);
        known->amplitude += (std::isinf(d_last_time) ? 1 : tone_gain) * error.amplitude;
        const bool gone = power(measured) < tone_significance * error.variance;
        known = gone ? tuned.tones.erase(known) : known + 1;
    }
    d_last_time = time;

    // All of a clear error in DC, and little of one that may be noise.
    const auto dc = d_matched.input().dc_near(carrier.frequency_at(time));
    if (const auto error = dc ? take_out(relative(*dc), rest) : std::nullopt) {
        const float size = power(error->amplitude);
        tuned.dc +=
            error->amplitude * (size / (size + tone_significance * error->variance + 1e-37F));
    }

    for (const tone& fresh : find_tones(rest, 0.5, most_tones - int(tuned.tones.size()))) {
        oscillator wave = fresh.wave + carrier;
        wave.sweep = 0;
        // One at the carrier is the detector's DC, and one beside another is that one's error.
        const auto beside = [&](const tone& other) { return !rest.resolves(other.wave, wave); };
        if (rest.resolves(wave, carrier) &&
            std::none_of(tuned.tones.begin(), tuned.tones.end(), beside)) {
            tuned.tones.push_back(
                {wave, fresh.amplitude / d_matched.response(fresh.wave.frequency)});
        }
    }
}

} // namespace gr::correntropy::dsp
