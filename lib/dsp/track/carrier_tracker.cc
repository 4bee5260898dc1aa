// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/track/carrier_tracker.h"

namespace gr::correntropy::dsp {
namespace {

// Within one measurement the phase may stray by this share of what decisions can bear,
constexpr float bearable_share = 0.2F;
// and within a block, before it is worth following, by this share of the noise.
constexpr float negligible_share = 0.15F;
// Until so many symbols have shown what kind of carrier it is, it is measured often.
constexpr int watchful_symbols = 256;
constexpr int detector_memory = 512; // symbols
// Beyond so many standard deviations a block is measured again in parts. A jump is further out,
// and at least this share of what decisions can bear.
constexpr double usual_deviations = 3;
constexpr double jump_deviations = 7;
constexpr float least_jump = 0.15F;
constexpr float off_the_points = 9; // times the noise
// Outputs with less evidence each than minus this are not symbols at any phase.
constexpr float hopeless_evidence = 0.7F;
constexpr int usual_span = 16;
constexpr int shortest_span = 4;

} // namespace

template <class T>
carrier_tracker<T>::carrier_tracker(const link_setup<T>& setup)
    : d_setup(setup), d_kept{phase_filters(setup.symbols.phase_margin())}, d_trial(d_kept),
      d_products(block_symbols + 2 * reach), d_window(2 * reach + 1), d_smoothed(block_symbols) {}

template <class T>
void carrier_tracker<T>::start(const link_model<T>& fitted, int symbols, symbol_index position) {
    // Soft decisions tell less of the phase than known symbols would.
    const float variance =
        fitted.noise / 2 * (1 + 16 * fitted.noise / power(d_setup.symbols.points.spacing()));
    d_kept = {d_kept.filters, 1, fitted.noise / 2, 0};
    d_anchor.reset();
    if (position < fitted.carrier.epoch) {
        d_anchor = d_kept;
        d_anchor_position = fitted.carrier.epoch;
        d_anchor->filters.start(fitted.carrier, d_anchor_position - block_symbols / 2, variance,
                                symbols);
    }
    d_kept.filters.start(fitted.carrier, position, variance, symbols);
    d_smoothed_end = -1;
}

template <class T>
void carrier_tracker<T>::accept() {
    if constexpr (is_complex<T>) {
        d_kept = d_trial;
    }
}

template <class T>
int carrier_tracker<T>::span_length() const {
    const phase_filters& filters = d_kept.filters;
    const float bearable = power(bearable_share * d_setup.symbols.phase_margin());
    const float variance = d_kept.scatter / power(d_kept.slope);
    if (filters.stray(block_symbols) < std::min(bearable, negligible_share * variance) &&
        d_kept.symbols >= watchful_symbols) {
        return block_symbols;
    }
    // One measurement must also be good enough to act on.
    const bool hurried =
        filters.stray(usual_span) > bearable && filters.walk() * usual_span * usual_span > variance;
    return hurried ? shortest_span : usual_span;
}

/// Updates `known` with the phase of `count` outputs, and leaves their decisions in the block.
template <class T>
auto carrier_tracker<T>::measure(symbol_block<T>& block, int first, int count,
                                 knowledge& known) const -> outcome {
    const symbol_index position = block.carrier.epoch + first;
    const carrier expected = known.filters.line(position, count);
    block.turn_by(expected, first, count);
    block.take_carrier_off(first, count);
    const residual_sums<T> sums =
        block.compare(block.law().widened(float(known.filters.stray(count))), count, first);
    if (sums.weight < float(count) / 4 ||
        (count >= usual_span && sums.evidence < -float(count) * hopeless_evidence)) {
        return outcome::unusual;
    }
    const float pull = -std::imag(sums.along);
    const float symbol_power = sums.symbol_power + 1e-3F;
    const float scatter =
        std::max(sums.phase_power - power(pull) / sums.weight, 0.0F) / (1 - 1 / float(count));
    const bool settled = known.symbols >= watchful_symbols;
    // A prior of one span keeps the first few from being taken at their word.
    known.symbols = std::min(known.symbols + count, detector_memory);
    const float share = float(count) / float(known.symbols + usual_span);
    known.slope += share * (sums.phase_slope(block.noise) / symbol_power - known.slope);
    const float slope = known.slope * symbol_power + 1e-3F;
    const float error = pull / slope;
    const float variance =
        std::max(known.scatter * symbol_power, scatter / 2) / power(slope) + least_noise;
    const double surprise = settled ? known.filters.surprise(count, error, variance) : 0;
    const bool jump =
        surprise > jump_deviations && std::abs(error) > least_jump * d_setup.symbols.phase_margin();
    // A jump that takes the outputs off their points ends the signal. Acquisition then finds the
    // very symbol, where following it would spoil the block.
    if (jump && power(error) > off_the_points * block.noise) {
        return outcome::unusual;
    }
    known.scatter += share * (scatter / symbol_power - known.scatter);
    known.filters.update(position, count,
                         expected.phase + expected.frequency * (count - 1) / 2 + error, variance);
    return jump ? outcome::jumped : surprise > usual_deviations ? outcome::unusual : outcome::usual;
}

template <class T>
bool carrier_tracker<T>::follow(symbol_block<T>& block, symbol_index position) {
    block.carrier = {position};
    if constexpr (!is_complex<T>) {
        block.turn_steadily();
        block.take_carrier_off();
        return true;
    }
    // A preamble before the fitted window may have led the filters astray.
    if (d_anchor && position + block_symbols / 2 > d_anchor_position) {
        d_kept = *std::exchange(d_anchor, std::nullopt);
    }
    d_trial = d_kept;
    int span = span_length();
    if (span == block_symbols && measure(block, 0, span, d_trial) != outcome::usual) {
        d_trial = d_kept;
        span = usual_span;
    }
    std::array<carrier, block_symbols / shortest_span> lines;
    bool steady = true;
    for (int first = 0; span < block_symbols && first < block_symbols; first += span) {
        steady = measure(block, first, span, d_trial) != outcome::jumped && steady;
        lines[first / span] = d_trial.filters.line(position + first, span);
    }
    const float length =
        std::sqrt(d_trial.scatter / power(d_trial.slope) / float(d_trial.filters.walk()));
    const bool smoothing = span < block_symbols && length < reach;
    if (smoothing) {
        knowledge ahead = d_trial;
        for (int first = block_symbols; first < block_symbols + reach; first += span) {
            measure(block, first, span, ahead);
        }
    }

    block.carrier = d_trial.filters.line(position, block_symbols);
    block.turn_steadily();
    if (span < block_symbols) {
        for (int first = 0; first < block_symbols; first += span) {
            block.turn_by(lines[first / span], first, span);
        }
        block.turn_by(d_trial.filters.line(position + block_symbols, reach), block_symbols,
                      block_outputs - block_symbols);
    }
    if (smoothing) {
        smooth(block, length, std::exchange(d_smoothed_end, position + block_symbols) == position);
    }
    block.take_carrier_off();
    return steady;
}

/// Takes each output's phase from its neighbours on both sides, never from itself. Their weights
/// fall off over `length` symbols, which is best for a phase that walks at random.
template <class T>
void carrier_tracker<T>::smooth(symbol_block<T>& block, float length, bool follows_on) {
    const span<T> products = d_products.all();
    if (follows_on) {
        products.copy_from(products + block_symbols, reach);
    } else {
        products.clear(reach);
    }
    for (int k = 0; k < block_symbols + reach; ++k) {
        products.set(reach + k,
                     block.filtered[k] * conjugate(block.decisions[k]) * block.weights[k]);
    }
    const T step = as_sample<T>(
        std::polar(std::exp(-1 / std::max(length, 1.0F)), float(block.carrier.frequency)));
    T weight = 1;
    for (int k = 1; k <= reach; ++k) {
        weight *= step;
        d_window.set(reach - k, weight);
        d_window.set(reach + k, conjugate(weight));
    }
    const span<T> smoothed = d_smoothed.all();
    d_setup.ops.fill(0, smoothed, block_symbols);
    d_setup.ops.filter(products, d_window.all(), d_window.size(), smoothed, block_symbols);
    // Where the neighbours are all outliers, the filters' phase stands.
    constexpr float filters_weight = 0.05F;
    for (int k = 0; k < block_symbols; ++k) {
        const T sum = conjugate(smoothed[k]) + filters_weight * block.turn()[k];
        block.turn().set(k, sum * (1 / std::sqrt(power(sum) + 1e-20F)));
    }
}

template class carrier_tracker<float>;
template class carrier_tracker<cfloat>;

} // namespace gr::correntropy::dsp
