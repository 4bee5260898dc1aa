// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>

namespace gr::correntropy::dsp {

/// Means over one frame.
struct frame_powers {
    float input;
    float desired;
    float output;
    float error;
};

/// Watches the level of an adaptive filter's input, a frame at a time.
///
/// Normalised and least-squares updates scale themselves up as the input falls, so in a pause they
/// fit the noise with huge taps. They are told to treat the input as no weaker than floor().
class fade_watch {
public:
    /// A filtered reference may rise from nothing within its first frame.
    static constexpr int opening_samples = 8;

    explicit fade_watch(float opening_power = 0) : d_peak(opening_power) {}

    void add(int samples, frame_powers now) {
        const bool rose = now.input > sudden_rise * d_peak;
        d_began_in_pause = rose && d_suspect;
        d_suspect = rose && now.error > failing_ratio * now.desired;
        // Two frames in a row, so that one impulse is no peak.
        d_peak =
            std::max(d_peak * (1 - peak_decay * float(samples)), std::min(now.input, d_last.input));
        d_last = now;

        // In a pause the noise stays. If it has fallen with the input, a gain was turned down.
        const bool both_fell = faded() && now.desired < explained_ratio * now.output;
        d_quiet_peak = both_fell ? std::max(d_quiet_peak, now.input) : 0;
        d_quiet_frames = both_fell ? d_quiet_frames + 1 : 0;
        if (d_quiet_frames == frames_to_new_level) {
            d_peak = d_quiet_peak;
            d_quiet_peak = 0;
            d_quiet_frames = 0;
        }
    }

    float peak() const { return d_peak; }

    /// A power, or 0 if the input has not faded.
    float floor(float tap_energy) const {
        if (!faded()) {
            return 0;
        }
        const float deep = deepest_normalised * d_peak;
        const float clear = clear_of_noise * d_last.error;
        return clear < deep * tap_energy ? clear / tap_energy : deep;
    }

    /// Whether the input has just risen far above all before it, and shown that the taps had been
    /// fitted to noise.
    bool began_in_pause() const { return d_began_in_pause; }

private:
    /// 10 dB, which no steady input's frames reach by chance.
    static constexpr float fade_depth = 0.1F;
    /// Input within 20 dB of the peak, or whose output is 20 dB over the error, is left alone.
    static constexpr float deepest_normalised = 0.01F;
    static constexpr float clear_of_noise = 100;
    static constexpr float sudden_rise = 1 / deepest_normalised;
    /// Taps that double the desired signal's power are further from the system than zero is.
    static constexpr float failing_ratio = 2;
    /// A sample's share. The peak takes about 7 million samples to fall by 30 dB.
    static constexpr float peak_decay = 1e-6F;
    /// Leaves room for a system whose gain changed at the same time.
    static constexpr float explained_ratio = 4;
    /// Longer than the tail of a syllable.
    static constexpr int frames_to_new_level = 16;

    bool faded() const { return d_last.input < fade_depth * d_peak; }

    frame_powers d_last{};
    float d_peak;
    float d_quiet_peak = 0;
    int d_quiet_frames = 0;
    bool d_suspect = false;
    bool d_began_in_pause = false;
};

} // namespace gr::correntropy::dsp
