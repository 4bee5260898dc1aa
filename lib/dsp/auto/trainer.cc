// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/auto/trainer.h"

namespace gr::correntropy::dsp {
namespace {

// A long sequence is fitted in instalments, so that its first symbols are still in the queue.
constexpr int first_instalment = 320;
constexpr int longest_instalment = 2048;
// Starts this close may be echoes of each other.
constexpr int echo_reach = 8;

} // namespace

template <class T>
trainer<T>::trainer(window_fit<T>& fit, const alphabet<T>& symbols, const tap_layout& layout,
                    const std::vector<T>& sequence)
    : d_fit(fit), d_symbols(symbols), d_layout(layout), d_sequence(sequence) {}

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
float trainer<T>::mismatch(const history<T>& input, symbol_index start, int count) {
    if (!d_fit.load(input, start, count)) {
        return 1;
    }
    d_fit.start_from_centre();
    d_fit.train(d_sequence.data(), 4);
    return d_fit.result().noise;
}

/// A correlator also tags the echoes of a preamble and the sides of its peak. Keeps the best of
/// the first few starts.
template <class T>
void trainer<T>::drop_echoes(const history<T>& input) {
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
std::optional<finding<T>> trainer<T>::fit(const history<T>& input, symbol_index start, int first,
                                          int last, const model<T>* previous) {
    const int count = last - first;
    std::optional<finding<T>> best;
    if (!d_fit.load(input, start + first, count)) {
        return best;
    }
    for (const int symbols_per_tap : {0, 8, 3}) {
        const bool level_only = symbols_per_tap == 0;
        level_only&& previous != nullptr ? d_fit.start_from(*previous) : d_fit.start_from_centre();
        d_fit.free_taps(
            level_only ? 0 : (count * d_layout.sps / (symbols_per_tap + d_layout.sps - 1)) | 1);
        d_fit.train(&d_sequence[first], level_only ? 6 : 20);
        // More taps always fit the sequence better, so charge for them.
        const float used = float(d_fit.moving_taps() + 2) / float(count);
        const float noise = d_fit.result().noise * (1 + used) / std::max(1 - used, 0.05F);
        if (noise < (best ? best->fitted.noise : 0.5F)) {
            const float eye =
                std::max(d_fit.eye() - 2 * used * (1 - d_fit.eye()), d_symbols.noise_eye);
            best = finding<T>{d_fit.result(), eye, eye > d_symbols.impostor_eye + 0.05F};
            best->fitted.noise = noise;
        }
    }
    return best;
}

/// Fits the sequence up to its symbol `last`. One that matches is followed from then on.
template <class T>
auto trainer<T>::instalment(const history<T>& input, symbol_index start, int last,
                            const model<T>* previous) -> std::optional<lesson> {
    auto found = fit(input, start, std::max(last - longest_instalment, 0), last, previous);
    if (!found) {
        return std::nullopt;
    }
    d_running = last < int(d_sequence.size()) ? std::optional(progress{start, last}) : std::nullopt;
    return lesson{std::move(*found), start};
}

/// Each start is judged as soon as its first instalment is in, even during another's sequence, so
/// that no fit needs input that has been let go.
template <class T>
auto trainer<T>::next(const history<T>& input, const model<T>* previous, bool ended)
    -> std::optional<lesson> {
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
