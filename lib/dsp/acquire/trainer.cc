// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/acquire/trainer.h"

#include "dsp/acquire/alignment.h"
#include "dsp/acquire/decision_fit.h"
#include "dsp/model/symbol_block.h"

namespace gr::correntropy::dsp {
namespace {

// A long sequence is fitted in instalments, so that its first symbols are still in the queue.
constexpr int first_instalment = 320;
constexpr int longest_instalment = 2048;
// Starts this close may be echoes of each other.
constexpr int echo_reach = 8;
// A start whose error power is above this is a false one.
constexpr float worst_match = 0.5F;
constexpr int level_steps = 6;
constexpr int training_steps = 20;

} // namespace

template <class T>
trainer<T>::trainer(const link_setup<T>& setup, fit_tools<T>& tools, const std::vector<T>& sequence)
    : d_tools(tools), d_symbols(setup.symbols), d_layout(setup.layout), d_sequence(sequence) {}

template <class T>
void trainer<T>::expect(symbol_index start) {
    if (d_starts.empty() || start > d_starts.back()) {
        d_starts.push_back(start);
    }
}

template <class T>
void trainer<T>::skip(symbol_index head) {
    d_running.reset();
    while (busy(head)) {
        d_starts.pop_front();
    }
}

/// The error power left by matching the sequence to the input with no equalizer.
template <class T>
float trainer<T>::mismatch(const sample_store<T>& input, symbol_index start, int count) {
    const auto stretch = d_tools.take(input, start, count);
    return stretch ? fit_known(*stretch, stretch->centre_tap(), d_sequence.data(), 0, 4, d_tools)
                         .model.noise
                   : 1;
}

/// A correlator also tags the echoes of a preamble and the sides of its peak. Keeps the best of
/// the first few starts.
template <class T>
void trainer<T>::drop_echoes(const sample_store<T>& input) {
    const int count = std::min(int(d_sequence.size()), block_outputs);
    const int near = std::min(int(d_sequence.size()) / 2, echo_reach);
    while (d_starts.size() > 1 && d_starts[1] <= d_starts[0] + near &&
           d_starts[1] + count <= input.head()) {
        const bool later =
            mismatch(input, d_starts[1], count) < mismatch(input, d_starts[0], count);
        d_starts.erase(d_starts.begin() + (later ? 0 : 1));
    }
}

template <class T>
std::optional<hypothesis<T>> trainer<T>::fit(const sample_store<T>& input, symbol_index start,
                                             int first, int last, const link_model<T>* previous) {
    const int count = last - first;
    std::optional<hypothesis<T>> best;
    const auto stretch = d_tools.take(input, start + first, count);
    if (!stretch) {
        return best;
    }
    for (const int symbols_per_tap : {0, 8, 3}) {
        const bool level_only = symbols_per_tap == 0;
        const bool from_previous = level_only && previous != nullptr;
        const candidate<T> fit = fit_known(
            *stretch, from_previous ? stretch->with_taps_of(*previous) : stretch->centre_tap(),
            &d_sequence[first],
            level_only ? 0 : (count * d_layout.sps / (symbols_per_tap + d_layout.sps - 1)) | 1,
            level_only ? level_steps : training_steps, d_tools);
        // More taps always fit the sequence better, so charge for them.
        const float used = float(fit.free_taps + 2) / float(count);
        const float noise = fit.model.noise * (1 + used) / std::max(1 - used, 0.05F);
        if (noise < (best ? best->model.noise : worst_match)) {
            const float evidence = fit.sums.evidence / float(count) -
                                   std::log(float(d_symbols.points.points().size())) - 2 * used;
            best = hypothesis<T>{fit.model, std::max(evidence, 0.0F),
                                 dimensions<T> * (fit.free_taps + 3), start + first, start + last};
            best->model.noise = noise;
        }
    }
    return best;
}

template <class T>
std::optional<link_model<T>>
trainer<T>::turned_to_match(const sample_store<T>& input, symbol_index start,
                            const link_model<T>& model, float tolerance) {
    const auto stretch =
        d_tools.take(input, start, std::min(int(d_sequence.size()), block_outputs));
    if (!stretch) {
        return std::nullopt;
    }
    link_model<T> turned = align_with_known(*stretch, model, d_sequence.data(), d_tools);
    const float error = std::exchange(turned.noise, model.noise);
    return error < tolerance ? std::optional(turned) : std::nullopt;
}

/// Fits the sequence up to its symbol `last`. One that matches is followed from then on.
template <class T>
auto trainer<T>::instalment(const sample_store<T>& input, symbol_index start, int last,
                            const link_model<T>* previous) -> std::optional<trained_model> {
    auto found = fit(input, start, std::max(last - longest_instalment, 0), last, previous);
    if (!found) {
        return std::nullopt;
    }
    d_running = last < int(d_sequence.size()) ? std::optional(progress{start, last}) : std::nullopt;
    return trained_model{std::move(*found), start};
}

/// Each start is judged as soon as its first instalment is in, even during another's sequence, so
/// that no fit needs input that has been let go.
template <class T>
auto trainer<T>::next(const sample_store<T>& input, const link_model<T>* previous, bool ended)
    -> std::optional<trained_model> {
    const int length = int(d_sequence.size());
    const symbol_index arrived = input.head() - (ended ? 0 : d_layout.lead());
    const int first_last = std::min(length, first_instalment);
    // The tracker must also have finished with the symbols before the start.
    const int awaited =
        ended ? first_last
              : std::max({first_last, block_outputs,
                          std::min(length, block_outputs) + std::min(length / 2, echo_reach)});
    while (!d_starts.empty() && d_starts.front() + awaited <= arrived) {
        const symbol_index judged = d_starts.front();
        drop_echoes(input);
        if (d_starts.front() != judged) {
            continue;
        }
        d_starts.pop_front();
        // A false start matches nothing, and the next one gets its turn.
        if (auto found = instalment(input, judged, first_last, previous)) {
            return found;
        }
    }
    if (!d_running) {
        return std::nullopt;
    }
    const auto [start, done] = *d_running;
    const int last = std::min(length, done + std::min(done, longest_instalment));
    if (start + last > arrived) {
        return std::nullopt;
    }
    d_running.reset();
    return instalment(input, start, last, previous);
}

template class trainer<float>;
template class trainer<cfloat>;

} // namespace gr::correntropy::dsp
