// SPDX-License-Identifier: GPL-3.0-or-later
// Withholds the estimate where subtracting it would make the desired signal louder.
//
// Even a perfect estimate does that for moments, where the wanted signal happens to oppose it. So
// the excess is summed, in units of the output's usual power, and the estimate fades only when the
// sum passes a limit. That acts from the next group on; within a group, single samples are
// withheld.
#if defined(CORRENTROPY_HARM_GUARD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_HARM_GUARD_INL_H
#undef CORRENTROPY_HARM_GUARD_INL_H
#else
#define CORRENTROPY_HARM_GUARD_INL_H
#endif

#include "dsp/rules/filter/frame.h"
#include "dsp/simd/broadcast-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

/// Samples that share one gain, or one kernel width.
inline constexpr int group_length = 16;
static_assert(group_length % lanes == 0);

/// The power that the taps' error was expected to leave in a block, as a share of two others.
struct expected_residual {
    float of_estimate = 1;
    float of_error = 0;
};

template <class T>
class harm_guard {
public:
    /// The larger the residual is, the less of an excess is chance.
    void expect(expected_residual residual) {
        d_doubt = std::clamp(residual.of_estimate / doubtful_uncertainty, least_doubt, 1.0F);
        d_strictness = 1 + (most_strictness - 1) * d_doubt;
        // A peak of echo that is being learned says nothing of the wanted signal's.
        d_peak *= 1 - residual.of_error;
    }

    /// Writes one group's output. No sample depends on later ones, so a group may be incomplete.
    HWY_INLINE void apply(view<T> desired, view<T> estimate, span<T> output) const {
        const vec ratio =
            splat(sample_tolerance + d_doubt * (strict_sample_tolerance - sample_tolerance));
        const vec level = splat(std::min(peak_margin * d_peak, d_usual / d_doubt));
        for (int i = 0; i < group_length; i += lanes) {
            const auto d = load(desired + i);
            const auto y = load(estimate + i) * splat(d_gain);
            store(keep(power(d - y) <= hn::Max(power(d) * ratio, level), y), output + i);
        }
    }

    /// Takes a complete group.
    HWY_INLINE void observe(view<T> desired, view<T> estimate, view<T> output) {
        vec before = splat(0.0F);
        vec after = splat(0.0F);
        vec peaks = splat(0.0F);
        for (int i = 0; i < group_length; i += lanes) {
            const auto d = load(desired + i);
            before = before + power(d);
            after = after + power(d - load(estimate + i));
            peaks = hn::Max(peaks, power(d - load(output + i)));
        }
        const float peak = first_lane(hn::MaxOfLanes(float_tag(), peaks));
        const float unchanged = sum(before);
        const float cancelled = sum(after);
        // Harm that got out must not raise the limit for more.
        d_peak = std::max(d_peak * peak_decay, cancelled < 2 * unchanged ? peak : 0);
        add_excess(unchanged, cancelled, peak);
    }

private:
    /// An excess of up to 1 dB is not counted, unless the taps are in doubt.
    static constexpr float tolerance = 0.25F;
    /// In groups. The gain falls from 1 to 0 between the first two.
    static constexpr float excess_allowed = 24;
    static constexpr float excess_refused = 36;
    static constexpr float largest_excess = 48;
    /// One group alone may be the first pitch pulse of a near-end talker.
    static constexpr float largest_step = 16;
    /// From this uncertainty on, an excess counts this many times over.
    static constexpr float doubtful_uncertainty = 0.1F;
    static constexpr float most_strictness = 16;
    /// Only so that it can be divided by.
    static constexpr float least_doubt = 1e-6F;
    /// The usual power follows 256 samples. It is trusted from 9 dB below a group's own to 3 dB
    /// above, where it would hide the excess in a dying echo.
    static constexpr float usual_rate = 1.0F / 16;
    static constexpr float usual_range = 8;
    static constexpr float usual_lag = 2;
    /// A sample is withheld if it would be 15 dB over the desired one and 6 dB over the output's
    /// peak. In doubt, 6 dB over the desired one and the energy of a usual group are enough.
    static constexpr float sample_tolerance = 30;
    static constexpr float strict_sample_tolerance = 4;
    /// The peak lasts for 4,000 samples, to span the time between impulses.
    static constexpr float peak_decay = 1 - 1.0F / 256;
    static constexpr float peak_margin = 4;

    HWY_INLINE void add_excess(float before, float after, float peak) {
        const float excess = after - (1 + tolerance / d_strictness) * before;
        if (excess <= 0) {
            // A good estimate has a small `after`, and so ends a fade at once.
            if (d_excess > 0) {
                move_excess(excess / (std::min(d_usual, after) + silent_power));
            }
        } else if (!(peak > after / 2)) { // not one impulse
            const float unit = std::clamp(d_usual, before / usual_range, before * usual_lag);
            move_excess(std::min(largest_step, excess / (unit + silent_power)));
        }
        const float quieter = std::min(before, after);
        d_usual = d_usual < silent_power
                      ? quieter
                      : d_usual + usual_rate * (std::min(quieter, usual_range * d_usual) - d_usual);
    }

    void move_excess(float change) {
        d_excess = std::max(0.0F, std::min(largest_excess, d_excess + d_strictness * change));
        d_gain =
            std::clamp((excess_refused - d_excess) / (excess_refused - excess_allowed), 0.0F, 1.0F);
    }

    float d_doubt = 1;
    float d_strictness = most_strictness;
    float d_excess = 0;
    float d_gain = 1;
    /// The energy of a group of output.
    float d_usual = 0;
    float d_peak = 0;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
