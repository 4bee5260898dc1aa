// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/track/sequence_tracker.h"

namespace gr::correntropy::dsp {
namespace {

// Sequences that the search keeps
constexpr int usual_width = 16;
constexpr int hasty_width = 6;

constexpr int phase_span = 16; // symbols in one measurement of the carrier
// The carrier counts as fitted to no more symbols than this, since it may be some way off.
constexpr int carrier_symbols = 64;

constexpr int shortest_interval = 2 * block_symbols;
constexpr int hasty_interval = 4 * block_symbols;
constexpr int longest_interval = 64 * block_symbols;
// The channel is moving if it changes by this many times what noise would explain, and that costs
// this many taps' worth of noise.
constexpr float steady_surprise = 3;
constexpr float moving_surprise = 8;
constexpr float least_channel_step = 0.4F;
constexpr float noise_memory = 768; // symbols
// The linear taps and the surprise filters are in no hurry.
constexpr int plans_between_linear = 4;

} // namespace

template <class T>
sequence_tracker<T>::sequence_tracker(const link_setup<T>& setup, bool hasty)
    : d_setup(setup), d_hasty(hasty), d_discount(std::exp(-rival_evidence(setup.symbols))),
      d_detector(setup, hasty ? hasty_width : usual_width), d_phase(setup.symbols.phase_margin()),
      d_sums(setup.ops, setup.layout.rows), d_turn(block_symbols + lag),
      d_ratios(block_symbols + lag), d_sent(2 * reach + block_symbols), d_support(block_symbols) {}

template <class T>
void sequence_tracker<T>::start(const link_model<T>& model, symbol_index position) {
    d_detector.start();
    d_phase.start(model.carrier, position + lag - block_symbols,
                  model.sequence->feedback_noise() / 2, carrier_symbols);
    d_sums.clear();
    d_interval = hasty_interval;
    d_plans = 0;
    d_primed = false;
}

/// Takes the search through a block's worth of symbols, `lag` after those at `position`.
template <class T>
int sequence_tracker<T>::search(const sample_store<T>& input, symbol_index position,
                                link_model<T>& model) {
    const int impulses = d_detector.load(input, position, model);
    d_turn.all().copy_from(d_turn.all() + block_symbols, lag);
    d_ratios.all().copy_from(d_ratios.all() + block_symbols, lag);
    for (int first = lag; first < lag + block_symbols; first += phase_span) {
        const carrier expected = d_phase.line(position + first, phase_span);
        const span<T> turn = d_turn.all() + first;
        const span<float> ratios = d_ratios.all() + first;
        d_setup.ops.phasors(float(-std::remainder(expected.phase, 2 * M_PI)),
                            float(-expected.frequency), turn, phase_span);
        const auto seen = d_detector.search(turn, phase_span, ratios);
        const float errors = std::max(seen.error_power / phase_span, 1.0F);
        if (is_complex<T> && !seen.silent) {
            const double middle = expected.phase + expected.frequency * (phase_span - 1) / 2;
            d_phase.update(position + first, phase_span, middle + seen.pull / seen.target_power,
                           errors / (2 * seen.target_power));
        }
    }
    return impulses;
}

template <class T>
block_report sequence_tracker<T>::step(const sample_store<T>& input, symbol_index position,
                                       const tracking_options& options, link_model<T>& model) {
    // The search needs a run-up, and the sums need the decisions before their samples.
    const bool primed = std::exchange(d_primed, true);
    if (!primed) {
        search(input, position - block_symbols, model);
        d_detector.take();
    }
    block_report report{};
    report.impulses = search(input, position, model);
    d_detector.take();
    d_sent.all().copy_from(d_sent.all() + block_symbols, 2 * reach);
    float uncertainty = 0;
    float likelihood = 1;
    for (int k = 0; k < block_symbols; ++k) {
        const found_symbol<T>& symbol = d_detector.found()[k];
        d_sent.set(2 * reach + k, symbol.point * conjugate(d_turn[k]));
        uncertainty += symbol.variance / block_symbols;
        likelihood *= std::clamp(d_ratios[k], outlier_share, 1e8F);
        if (k % 4 == 3) {
            report.evidence += std::log(std::exchange(likelihood, 1));
        }
    }

    const span<float> support = d_support.all();
    d_setup.real_ops.scale(d_discount, d_ratios.all(), support, block_symbols);
    const float total = d_setup.judge.support(support, {}, block_symbols, support);
    d_setup.real_ops.scale(support_share, support, support, block_symbols);
    report.over_spin = report.over_noise = {support, support_share * total};
    report.holds = content_of(d_setup.ops, d_detector.outputs());
    report.taught = report.over_noise.total >= options.least_support;
    report.efficiency = std::max(1 - uncertainty / model.sequence->feedback_noise(), 0.02F);
    report.sequence_noise = d_detector.noise();
    if (report.taught && is_complex<T>) {
        model.carrier = d_phase.line(position + lag + block_symbols, phase_span);
    }
    if (report.taught && report.holds == content::data && options.adapt && primed) {
        const sample_mender<T>& mended = d_detector.input();
        d_sums.add(model.sequence->channel, mended.rows(), &mended.doubts(),
                   d_detector.past - reach, d_sent.all() + reach, block_symbols);
        if (d_sums.symbols() >= d_interval) {
            learn(model);
        }
    }
    return report;
}

/// Makes a new plan. They come more often, and with longer steps, while the channel moves.
template <class T>
void sequence_tracker<T>::learn(link_model<T>& model) {
    const channel_model<T>& channel = model.sequence->channel;
    const float surprise = d_sums.surprise(channel);
    const float step = d_hasty ? 1 : std::max(1 - 1 / surprise, least_channel_step);
    const float noise_step = d_hasty ? 1 : std::min(float(d_interval) / noise_memory + 0.25F, 1.0F);
    model.dc += step * d_sums.mean() / model.scale;
    const bool all = ++d_plans % plans_between_linear == 0 || d_interval == longest_interval;
    plan_sequences(d_setup, d_sums.improved(channel, step, noise_step), model, all);
    model.fitted_symbols = d_interval;
    d_sums.clear();
    if (!d_hasty && (surprise < steady_surprise || surprise > moving_surprise)) {
        d_interval = std::clamp(surprise < steady_surprise ? 2 * d_interval : d_interval / 2,
                                shortest_interval, longest_interval);
    }
}

template class sequence_tracker<float>;
template class sequence_tracker<cfloat>;

} // namespace gr::correntropy::dsp
