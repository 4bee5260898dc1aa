// SPDX-License-Identifier: GPL-3.0-or-later
// Reads samples in, zeroes the unusable ones, and marks the symbols at which the taps should not
// learn.
#pragma once

#include "dsp/rules/filter/frame.h"
#include "dsp/rules/filter/spans.h"
#include "dsp/simd/array_ops.h"

namespace gr::correntropy::dsp {

template <class T>
class input_guard {
public:
    /// An equalizer treats a few silent samples as a gap until they have left its window: it
    /// would take the output's fall for an error. An adaptive filter's desired signal falls with
    /// its input, so it waits only while the whole window is silent.
    input_guard(const array_ops<T>& ops, int window, int sps, bool equalizing)
        : d_ops(&ops), d_window(window), d_sps(sps),
          d_least_gap(equalizing ? std::min(window, std::max(2, sps)) : window),
          d_gap_reach(equalizing ? window : 1) {}

    /// `first` is the stream position of samples[0].
    void read_input(const T* from, int count, span<T> samples, std::int64_t first) {
        const int unusable = d_ops->split(from, count, samples);
        const int silent = d_ops->count_within(samples, count, silent_power);
        if (unusable + silent == 0) {
            d_silent_run = 0;
        } else if (silent == count) {
            add_silence(first, count);
        } else {
            for (int i = 0; i < count; ++i) {
                if (power(samples[i]) <= silent_power) {
                    add_silence(first + i, 1);
                    continue;
                }
                d_silent_run = 0;
                if (erase(samples, i)) {
                    erased_input.add(symbol_from(first + i), symbol_from(first + i + d_window));
                }
            }
        }
    }

    void read_desired(const T* from, int count, span<T> samples, std::int64_t first) {
        const int unusable = d_ops->split(from, count, samples);
        for (int i = 0; unusable > 0 && i < count; ++i) {
            if (erase(samples, i)) {
                erased_desired.add(first + i, first + i + 1);
            }
        }
    }

    std::uint64_t erased_samples() const { return d_erased; }

    /// The first symbol whose window lies wholly inside the stream.
    std::int64_t first_full_window() const { return symbol_from(d_window - 1); }

    spans erased_input;
    spans erased_desired;
    spans gaps;

private:
    /// The first symbol whose newest sample is this one or later.
    std::int64_t symbol_from(std::int64_t sample) const { return (sample + d_sps - 1) / d_sps; }

    bool erase(span<T> samples, int index) {
        if (usable(samples[index])) {
            return false;
        }
        samples.set(index, T{});
        ++d_erased;
        return true;
    }

    void add_silence(std::int64_t first, int count) {
        const std::int64_t too_few = std::max<std::int64_t>(d_least_gap - 1 - d_silent_run, 0);
        d_silent_run += count;
        if (too_few < count) {
            gaps.add(symbol_from(first + too_few), symbol_from(first + count - 1 + d_gap_reach));
        }
    }

    const array_ops<T>* d_ops;
    int d_window;
    int d_sps;
    int d_least_gap;
    int d_gap_reach;
    std::int64_t d_silent_run = 0;
    std::uint64_t d_erased = 0;
};

} // namespace gr::correntropy::dsp
