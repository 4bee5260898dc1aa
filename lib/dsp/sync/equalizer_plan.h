// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/oscillator.h"
#include "dsp/model/channel_model.h"
#include "dsp/receiver/readings.h"

#include <memory>

namespace gr::correntropy::dsp {

/// How long the equalizer is to be, and the taps to try first. A staggered signal has two of the
/// engine's symbols in each of its own.
struct equalizer_plan {
    static constexpr int shortest_reach = 8;
    static constexpr int longest_reach = 255;
    /// Above this efficiency, decisions are as good as known symbols.
    static constexpr double sure_efficiency = 0.9;

    int reach = shortest_reach;  // to each side, in the engine's symbols
    int channel_reach = 0;       // in symbols
    float carrier_doubt = 0.02F; // in cycles a symbol
    double rolloff = 0;          // of the matched filter
    bool centred = false;        // the samples have no DC
    bool seek_sequences = false; // as the samples arrive
    /// As link_setup's. Until then a hard channel has a second chance after each rehearsal.
    std::optional<int> frugal_after = 32'768;

    /// If they are known, the symbols are these taps' output plus `bias`.
    signal taps = {};
    cfloat bias = 0;
    double error = 1;       // the share of the symbols' power that they leave unexplained
    std::int64_t first = 0; // the signal's first symbol
    int fitted_symbols = 0;
    receiver_readings readings = {}; // of the engine that found them
    /// If sequences are to be detected: to the same samples as the taps read, at any phase.
    std::shared_ptr<const channel_model<cfloat>> channel = {};

    /// Those that the engine reads, the leading one first. The taps take each in turn.
    std::vector<int> beams = {0};
    /// For a second stream on the same beams, with the same reach.
    std::shared_ptr<const equalizer_plan> second = {};

    /// Whether the two have taps that differ by little but gain, phase and delay.
    bool resembles(const equalizer_plan& other) const;
};

inline bool equalizer_plan::resembles(const equalizer_plan& other) const {
    constexpr double least_likeness = 0.9; // squared correlation
    const auto overlap = [](const signal& a, const signal& b, int shift) {
        const int offset = (int(b.size()) - int(a.size())) / 2 + shift;
        std::complex<double> sum;
        for (int k = std::max(-offset, 0); k < std::min(int(a.size()), int(b.size()) - offset);
             ++k) {
            sum += std::complex<double>(a[k]) * std::conj(std::complex<double>(b[k + offset]));
        }
        return std::abs(sum);
    };
    const double needed =
        least_likeness * overlap(taps, taps, 0) * overlap(other.taps, other.taps, 0);
    for (int shift = -2 * shortest_reach; shift <= 2 * shortest_reach; shift += 2) {
        if (power(overlap(taps, other.taps, shift)) > needed) {
            return true;
        }
    }
    return false;
}

} // namespace gr::correntropy::dsp
