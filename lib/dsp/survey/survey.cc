// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/survey/survey.h"

#include "dsp/survey/carrier_fit.h"
#include "dsp/survey/clock_fit.h"
#include "dsp/survey/tone_search.h"

#include <algorithm>

namespace gr::correntropy::dsp {
namespace {

// An interfering tone outlasts a burst, so it is sought over at least this many symbols if they
// are there. Over fewer than half as many, it cannot be told from a preamble.
constexpr double tone_window = 2048;
// Tones that part by less than this many cycles over the window are one.
constexpr double same_tone = 0.2;
// Higher powers of unequalized symbols show no line.
constexpr int highest_symmetry = 8;
// Interference 20 dB inside the decision boundary is harmless.
constexpr double harmless = 0.01;
// The equalizer takes a step of this size in its stride.
constexpr double like_timing = 0.1;
constexpr double like_carrier = 0.01;
constexpr double like_band_centre = 0.06;

/// Such a tone may be the mean of unscrambled data. If it is not, the detector takes it for DC.
void spare_tone_at_carrier(survey& found) {
    std::vector<tone>& tones = found.tuned.tones;
    const auto at_carrier = [&found](const tone& seen) {
        const double apart = (seen.wave - found.tuned.carrier).frequency_at(found.when.middle());
        return std::abs(apart) * found.when.length() < same_tone;
    };
    tones.erase(std::remove_if(tones.begin(), tones.end(), at_carrier), tones.end());
}

} // namespace

bool survey::same_signal(const oscillator& carrier, const oscillator& other_clock) const {
    const auto like = [&](double time) {
        const double apart = (tuned.carrier - carrier).frequency_at(time);
        return std::abs(apart) < (exact_carrier ? like_carrier : like_band_centre);
    };
    return like(when.start) && like(when.end) &&
           std::abs(wrapped((clock - other_clock)
                                .phase_at(std::clamp(other_clock.epoch, when.start, when.end)))) <
               like_timing;
}

surveyor::surveyor(const baseband& input, resampler& wide, resampler& matched,
                   const signal_format& format, int symmetry, float spacing)
    : d_input(input), d_wide(wide), d_matched(matched), d_format(format), d_symmetry(symmetry),
      d_spacing(spacing) {}

survey surveyor::measure(const sighting& seen, interval readable, cfloat dc) {
    // The stagger scanner has already measured carrier and clock.
    const bool exact = d_format.staggered() || !d_format.has_carrier;
    survey found{seen.when, {seen.carrier, dc, {}}, exact, seen.clock, seen.strength, {}};
    find_interference(found, readable);
    const auto find_echoes = [&] {
        found.echoes =
            measure_echoes(found.filtered(d_matched, 2), harmless * power(d_spacing / 2));
    };
    if (!d_format.staggered()) {
        found.clock = fit_clock(found.filtered(d_matched, 2), d_format.rolloff);
    }
    find_echoes();
    if (!exact && find_carrier(found)) {
        spare_tone_at_carrier(found);
        // The matched filter has moved.
        found.clock = fit_clock(found.filtered(d_matched, 2), d_format.rolloff);
        find_echoes();
    }
    return found;
}

void surveyor::find_interference(survey& found, interval readable) {
    const double extra = std::max(tone_window - found.when.length(), 0.0);
    const interval window{std::max(found.when.start - extra, readable.start),
                          std::min(found.when.end + extra, readable.end)};
    const oscillator centre{window.start, 0, found.tuned.carrier.frequency_at(window.middle())};
    excerpt x = d_wide.sample({centre, found.tuned.dc, {}}, window, 0.25);

    // Tones go first, since a strong one near DC would leak into it.
    const std::optional<oscillator> dc = d_input.dc_near(centre.frequency);
    const double middle = window.middle();
    if (window.length() >= tone_window / 2) {
        const double band = std::min(1 + d_format.rolloff, d_input.sps()) / 2;
        for (const tone& seen : find_tones(x, band, most_tones)) {
            const oscillator wave = seen.wave + centre;
            if (dc && std::abs(wave.frequency - dc->frequency) * window.length() < same_tone) {
                found.tuned.dc += seen.amplitude * phasor((wave - *dc).phase_at(middle));
            } else {
                found.tuned.tones.push_back({wave, seen.amplitude});
            }
        }
    }
    if (dc && std::abs(dc->frequency - centre.frequency) < baseband::half_band) {
        found.tuned.dc += remove_known_tone(x, dc->at(middle) - centre);
    }
}

bool surveyor::find_carrier(survey& found) {
    if (d_symmetry > highest_symmetry) {
        return false;
    }
    const float radius = std::abs(d_format.points.front());
    const bool constant_modulus =
        std::all_of(d_format.points.begin(), d_format.points.end(), [radius](cfloat point) {
            return std::abs(std::abs(point) - radius) < 0.1F * radius;
        });
    const oscillator turn{found.when.start, 0, d_format.turn() * found.clock.frequency};
    const auto line_in = [&](const excerpt& y, int phase) {
        return fit_carrier(y.every_other(phase).mixed_down(turn), d_symmetry, constant_modulus);
    };
    const excerpt y = found.filtered(d_matched, 2);
    std::optional<oscillator> rest = line_in(y, 0);
    // Strong echoes hide the line, and move the peak of the power away from the main path.
    for (int phase = 0; phase < 2 && !rest && found.echoes.ringing > 0; ++phase) {
        rest = line_in(found.echoes.undone(y), phase);
    }
    if (rest) {
        found.tuned.carrier = found.tuned.carrier + *rest;
        found.exact_carrier = true;
    }
    return found.exact_carrier;
}

} // namespace gr::correntropy::dsp
