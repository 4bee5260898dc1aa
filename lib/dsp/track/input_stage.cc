// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/track/input_stage.h"

namespace gr::correntropy::dsp {
namespace {

// Samples this far above the usual block peak, in power, are impulses.
constexpr float limit_ratio = 2.0F;
constexpr float eager_limit_ratio = 1.25F;

// Until it is measured, the peak power is taken as that of Gaussian samples, or of the outer
// points with some echo.
template <class T>
constexpr float gaussian_peak = is_complex<T> ? 3.5F : 5.0F;
constexpr float echo_allowance = 1.5F;

constexpr float input_level_gain = gain_for(640);
constexpr float mean_gain = gain_for(3200);
// DC above this share of the power would eat into the limit.
constexpr float tolerated_dc = 0.02F;

} // namespace

template <class T>
input_stage<T>::input_stage(const link_setup<T>& setup)
    : d_setup(setup), d_zeroed(symbol_block<T>::row_length(setup.layout)) {}

template <class T>
void input_stage<T>::start(const link_model<T>& model) {
    d_primed = false;
    d_power = 1;
    d_peak = std::max({gaussian_peak<T>, echo_allowance * power(d_setup.symbols.points.peak()),
                       least_peak(model)});
    d_mean = 0;
}

/// The power that the outermost point needs, however seldom the data sends it.
template <class T>
float input_stage<T>::least_peak(const link_model<T>& model) const {
    return power(d_setup.symbols.points.peak() + std::sqrt(power(model.bias))) /
           std::max(d_setup.ops.energy(model.taps.all(), model.taps.size()), 1e-3F);
}

template <class T>
void input_stage<T>::load(const sample_store<T>& input, symbol_index position,
                          const link_model<T>& model, bool eager, symbol_block<T>& block) {
    const tap_layout& layout = d_setup.layout;
    const int kept = d_primed ? d_zeroed.size() - block_symbols : 0;
    const int count = d_zeroed.size() - kept;
    const float limit = (eager ? eager_limit_ratio : limit_ratio) * d_peak;
    d_primed = true;
    block.limited.clear();
    for (int row = 0; row < layout.rows; ++row) {
        block.rows[row].all().copy_from(block.rows[row].all() + block_symbols, kept);
        const view<T> raw = input.read(row, position + model.slide - layout.past + kept, count);
        const span<T> fresh = block.rows[row].all() + kept;
        int left =
            d_setup.ops.normalise(raw, count, model.dc, model.scale, limit, fresh, d_zeroed.all());
        for (int k = 0; left > 0; ++k, --left) {
            k += d_setup.ops.find_above(d_zeroed.all() + k, count - k, 0);
            const T scaled = (raw[k] - model.dc) * model.scale;
            const bool erased = !usable(scaled);
            // Continuous at the limit, so a sample that was only large comes to no harm.
            fresh.set(k, erased ? T{} : scaled * power(limit / power(scaled)));
            block.limited.push_back(
                {row, kept + k - layout.past, erased ? T{} : scaled - fresh[k], erased});
        }
    }
}

template <class T>
void input_stage<T>::learn(symbol_block<T>& block, link_model<T>& model) {
    moment_sums<T> all{};
    for (const buffer<T>& row : block.rows) {
        const auto sums =
            d_setup.ops.moments(row.all() + d_setup.layout.past, block_symbols, 0, no_limit);
        all = {all.count + sums.count, all.first + sums.first, all.second + sums.second,
               std::max(all.largest, sums.largest)};
    }
    const float count = float(all.count) + 1e-3F;
    d_power += input_level_gain * (all.second / count - d_power) + 1e-20F;
    d_peak = std::max(d_peak + input_level_gain * (all.largest - d_peak), least_peak(model));
    d_mean += mean_gain * (all.first / count - d_mean);

    // The bias follows drifting DC; now and then hand that over, to keep the rows centred.
    if (power(d_mean) > tolerated_dc * d_power) {
        for (buffer<T>& row : block.rows) {
            for (int k = 0; k < d_zeroed.size(); ++k) {
                row.set(k, row[k] - d_mean);
            }
        }
        model.dc += d_mean / model.scale;
        for (int slot = 0; slot < model.taps.size(); ++slot) {
            model.bias += d_mean * model.taps[slot];
        }
        d_mean = 0;
    }
}

template class input_stage<float>;
template class input_stage<cfloat>;

} // namespace gr::correntropy::dsp
