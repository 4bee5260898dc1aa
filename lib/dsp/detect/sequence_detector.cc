// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detect/sequence_detector.h"

namespace gr::correntropy::dsp {
namespace {

// Errors are judged over this many targets from each symbol on. Above this power, against the
// noise, they are an impulse that was missed, or the search has lost its way.
constexpr int judged_errors = 4;
template <class T>
constexpr float usual_errors = is_complex<T> ? 3.5F : 5.0F;
// Targets with less than this share of their power are no signal. The search would explain them
// well, by the sequences that the null hides.
constexpr float silent_share = 0.07F;
// After so many of them, symbols are taken to be 0 until noise would have this log-likelihood.
constexpr int long_silence = 48;
constexpr float first_symbol = 5;
// A mended sample's error is left in a target where it has less power than this, against the noise,
// or lies further than this into the prefilter.
constexpr float harmless_doubt = 0.05F;
constexpr int longest_doubt = 18;
// Impulses that were missed or misplaced come in proportion to those that were found. An error is
// taken for one from this share of the log-odds against them.
constexpr float outlier_caution = 0.55F;

} // namespace

template <class T>
sequence_detector<T>::sequence_detector(const link_setup<T>& setup, int width)
    : d_setup(setup), d_mender(setup, past + future),
      d_search(setup.symbols.points, sequence_plan<T>::most_feedback, width),
      d_filter(sequence_plan<T>::most_feedback), d_targets(block_symbols),
      d_row(sequence_plan<T>::most_feedback), d_outputs(block_symbols) {}

template <class T>
void sequence_detector<T>::start() {
    d_mender.start();
    d_search.start();
    d_filter.clear();
    d_filtered.clear();
    d_silence = long_silence;
}

template <class T>
int sequence_detector<T>::load(const sample_store<T>& input, symbol_index position,
                               const link_model<T>& model) {
    d_plan = model.sequence;
    const sequence_plan<T>& plan = *d_plan;
    const int impulses = d_mender.advance(input, position + future, model);
    plan.prefilter.apply(d_setup.ops, d_mender.rows(), past + lag, d_targets.all(), block_symbols);
    d_length = plan.feedback.size();
    d_setup.ops.phasors(0, float(-model.carrier.frequency), d_row.all(), d_length);
    d_setup.ops.multiply(d_row.all(), plan.feedback.all(), d_row.all(), d_length);
    d_search.set_row(d_row.all().first(d_length));
    d_search.set_outlier(d_mender.rate() > 0 ? -outlier_caution * std::log(d_mender.rate())
                                             : beam<T>::rare_outlier);
    d_next = 0;
    find_doubted();
    return impulses;
}

/// Lists the mended samples whose errors begin to matter in this block's targets, the latest first.
template <class T>
void sequence_detector<T>::find_doubted() {
    for (doubted_sample& one : d_filtered) {
        one = {one.row, one.at - block_symbols, one.first - block_symbols,
               one.last - block_symbols};
    }
    d_coming.clear();
    const row_filter<T>& prefilter = d_plan->prefilter;
    constexpr int end = past + future - sample_mender<T>::unsettled;
    for (int row = 0; row < d_setup.layout.rows; ++row) {
        const view<float> doubts = d_mender.doubts()[row].all();
        for (int at = 0; (at += d_setup.ops.find_above(doubts + at, end - at, 0)) < end; ++at) {
            const auto matters = [&](int target) {
                return power(prefilter.at(row, at - target)) * doubts[at] > harmless_doubt;
            };
            doubted_sample one{row, at, at - prefilter.first - longest_doubt, at - prefilter.first};
            while (one.first <= one.last && !matters(one.first)) {
                ++one.first;
            }
            while (one.first <= one.last && !matters(one.last)) {
                --one.last;
            }
            if (one.first <= one.last && one.first >= past + lag &&
                one.first < past + lag + block_symbols) {
                d_coming.push_back(one);
            }
        }
    }
    std::stable_sort(d_coming.begin(), d_coming.end(),
                     [](const auto& a, const auto& b) { return a.first > b.first; });
}

/// Also gives the search the row that goes with the result.
template <class T>
T sequence_detector<T>::without_doubts(T target, T turn) {
    const int now = past + lag + d_next;
    for (int i = d_filter.size() - 1; i >= 0; --i) {
        if (d_filtered[i].last < now) {
            d_filter.remove(i);
            d_filtered[i] = d_filtered.back();
            d_filtered.pop_back();
        }
    }
    for (; !d_coming.empty() && d_coming.back().first == now; d_coming.pop_back()) {
        if (const doubted_sample& one = d_coming.back(); d_filter.size() < d_filter.most_samples) {
            d_filter.add(d_mender.doubts()[one.row][one.at]);
            d_filtered.push_back(one);
        }
    }
    const view<T> plain = d_row.all().first(d_length);
    if (d_filter.size() > 0) {
        std::array<T, doubt_filter<T>::most_samples> weights{};
        for (int i = 0; i < d_filter.size(); ++i) {
            weights[i] = d_plan->prefilter.at(d_filtered[i].row, d_filtered[i].at - now) * turn;
        }
        d_search.set_row(d_filter.apply(target, plain, weights.data()));
    } else if (d_row_changed) {
        d_search.set_row(plain);
    }
    d_row_changed = d_filter.size() > 0;
    return target;
}

template <class T>
auto sequence_detector<T>::search(view<T> turn, int count, span<float> ratios) -> search_sums {
    search_sums sums{};
    for (int k = 0; k < count; ++k, ++d_next) {
        const T target = without_doubts(d_targets[d_next] * turn[k], turn[k]);
        // Taking silence for what it is lets a signal start from the right state.
        d_silence = half_dimensions<T> * power(target) > first_symbol ? 0 : d_silence;
        const T nothing{};
        const bool idle = d_silence >= long_silence;
        const float ratio = d_search.push(target, idle ? &nothing : nullptr);
        ratios.set(k, idle ? 0 : ratio);
        const T error = d_search.newest_error();
        sums.target_power += power(target);
        sums.error_power += power(error);
        sums.pull += std::imag(error * conjugate(target));
    }
    const float usual = d_setup.ops.energy(d_row.all(), d_length) - 1;
    sums.silent = sums.target_power < silent_share * usual * float(count);
    d_silence = sums.silent ? std::min(d_silence + count, long_silence) : 0;
    if (sums.silent) {
        ratios.clear(count);
    }
    return sums;
}

template <class T>
void sequence_detector<T>::take() {
    const int count = d_search.pending() - lag;
    d_search.take(count, d_found.data());
    const float lead = std::real(d_row[0]);
    const float unbias = lead / (power(lead) - 1);
    d_noise = 0;
    for (int k = 0; k < count; ++k) {
        const found_symbol<T>& symbol = d_found[k];
        d_outputs.set(k, (symbol.error + lead * symbol.point) * unbias);
        d_noise += symbol.noise / float(count);
    }
}

template <class T>
void sequence_detector<T>::emit(const output_rows<T>& out) const {
    const alphabet<T>& symbols = d_setup.symbols;
    const float tie = power(symbols.points.spacing()) / 4;
    for (int k = 0; k < block_symbols; ++k) {
        const found_symbol<T>& symbol = d_found[k];
        const int first = std::min(k, block_symbols - judged_errors);
        float errors = 0;
        for (int n = first; n < first + judged_errors; ++n) {
            errors += power(d_found[n].error);
        }
        const float excess = std::max(errors / (judged_errors * usual_errors<T>), 1.0F);
        out.values[k] = symbols.centre + symbols.scale * symbol.value;
        out.variance[k] = symbol.noise * power(excess);
        out.reliability[k] = std::max(1 - symbol.variance / tie, 0.0F) / excess;
    }
}

template class sequence_detector<float>;
template class sequence_detector<cfloat>;

} // namespace gr::correntropy::dsp
