// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/track/tracker.h"

#include <array>

namespace gr::correntropy::dsp {

/// Finds the symbols at which a model's signal begins and ends, with cumulative-sum tests of the
/// outputs' support against two rivals: noise, and the same outputs with the carrier lost.
class lock_monitor {
public:
    /// A rival wins a proof less than once in exp(this) tries, which is a million.
    static constexpr float proof_surprise = 14;

    /// For a model with this many fitted parameters, which is expected to show `evidence` a symbol.
    void start(float evidence, int parameters, symbol_index position);
    /// Takes `count` outputs of the block that starts at `first`. Returns whether a signal ended in
    /// them or before them.
    bool observe(const block_report& block, symbol_index first, int count = block_symbols);

    bool present() const { return d_present; }
    /// Whether neither rival could have shown the support that the present signal has.
    void take_as_proved() { d_proved = true; }
    bool proved() const { return d_present && d_proved && d_tone_blocks < longest_tone; }
    /// The first symbol of the present signal, or else the earliest at which one may have begun.
    symbol_index began() const {
        return d_present ? d_began : std::max(d_tests[0].zero, d_tests[1].zero);
    }
    /// One past the last symbol of the signal that ended.
    symbol_index ended() const { return d_ended; }
    /// Whether nothing lately speaks against the signal.
    bool untroubled() const {
        return d_present && std::max(d_tests[0].sum, d_tests[1].sum) < threshold() / 3;
    }

    /// For each symbol.
    float usual_evidence() const { return d_evidence; }
    /// Blocks below this must not move the model. Skipping merely unlucky ones would let it drift.
    float least_support() const;

private:
    /// A bare carrier fits a point as well as a run of one symbol does.
    static constexpr int longest_tone = 16; // blocks

    struct cumulative_sum {
        float sum = 0; // for the change: towards a signal, or once it is present, away from it
        symbol_index zero = 0; // where it last was 0
        float proof = 0;       // the support that data has shown
        float usual = 0;       // for each symbol
    };

    float threshold() const;
    bool scan(const block_report& block, symbol_index first, int count);

    std::array<cumulative_sum, 2> d_tests;
    std::array<float, 2> d_needed{}; // for a proof
    float d_evidence = 0;
    int d_blocks = 0; // that the usual figures are the mean of
    int d_tone_blocks = 0;
    bool d_present = false;
    bool d_proved = false;
    symbol_index d_began = 0;
    symbol_index d_ended = 0;
};

} // namespace gr::correntropy::dsp
