// SPDX-License-Identifier: GPL-3.0-or-later
// The step of a gradient update: fixed, or divided by the regressor's energy.
#if defined(CORRENTROPY_STEP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_STEP_INL_H
#undef CORRENTROPY_STEP_INL_H
#else
#define CORRENTROPY_STEP_INL_H
#endif

#include "dsp/rules/filter/window_sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

struct step_rule {
    float size;
    bool normalised;

    /// The divisor is kept within 20 dB of its recent peak: as a signal ends, the last samples
    /// would otherwise turn noise into a huge step.
    template <class T>
    HWY_INLINE vec over(vec energy, const frame<T>& data) const {
        const float least = std::max({0.01F * data.recent_energy, data.faded_energy, silent_power});
        return splat(size) / hn::Max(energy, splat(least));
    }
};

inline step_rule fixed_step(double size) { return {float(std::min(size, 1e30)), false}; }
inline step_rule normalised_step(double size) { return {float(std::min(size, 1e30)), true}; }

/// The step at each symbol of a segment, for a filter with no feedback.
template <class T>
class step_sequence {
public:
    step_sequence(const frame<T>& data, step_rule step)
        : d_frame(data), d_step(step), d_sums(data), d_energies(data.symbols * data.sps),
          d_steps(data.symbols + max_lanes) {
        std::fill_n(d_steps.all().re(), d_steps.size(), step.size);
    }

    /// Indexed by symbol.
    view<float> over(segment run) {
        const span<float> steps = d_steps.all();
        if (d_step.normalised) {
            const span<float> energies = d_energies.all();
            d_sums.energies(run, energies);
            const int count = run.end - run.begin;
            for (int i = 1; d_frame.sps > 1 && i < count; ++i) {
                energies.set(i, energies[i * d_frame.sps]);
            }
            for (int i = 0; i < count; i += lanes) {
                store(d_step.over(load(energies + i), d_frame), steps + (run.begin + i));
            }
        }
        return steps;
    }

private:
    const frame<T>& d_frame;
    step_rule d_step;
    window_sums<T> d_sums;
    buffer<float> d_energies;
    buffer<float> d_steps;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
