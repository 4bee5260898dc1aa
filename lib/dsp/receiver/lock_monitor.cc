// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/lock_monitor.h"

namespace gr::correntropy::dsp {
namespace {

// The support that marks a beginning or an end. A weak signal's sum strays this far the wrong way
// less than once in 1e8 symbols. A strong one gets twice as much, which no few impulses reach.
constexpr float least_threshold = 12;
// Each symbol must show this much, so that a model which has shrunk to fit noise runs out.
constexpr float least_toll = 0.002F;
// A strong signal must also keep up this share of its usual support.
constexpr float kept_share = 0.4F;
constexpr int tail_symbols = 8;
constexpr int averaged_blocks = 16;

} // namespace

void lock_monitor::start(float evidence, int parameters, symbol_index position) {
    *this = {};
    d_tests[0].zero = d_tests[1].zero = d_ended = position;
    d_needed = {chance_evidence(parameters, proof_surprise),
                chance_carrier_evidence(parameters, proof_surprise)};
    d_evidence = evidence;
    d_tests[0].usual = std::min(0.7F * evidence, 0.8F);
}

float lock_monitor::threshold() const { return least_threshold * (1 + d_tests[0].usual); }

float lock_monitor::least_support() const {
    // A block's support has a variance of about twice its mean.
    const float usual = d_tests[0].usual * block_symbols;
    return std::min(usual / 3, usual - least_threshold / 2 - 3.5F * std::sqrt(2 * usual));
}

bool lock_monitor::scan(const block_report& block, symbol_index first, int count) {
    const float limit = threshold();
    auto [noise, spin] = d_tests;
    bool ended = false;
    int k = 0;
    // On a strong signal the whole block seldom lacks enough for an end. One may start in its tail.
    if (d_present &&
        std::max(noise.sum - block.over_noise.total, spin.sum - block.over_spin.total) +
                block_symbols <
            limit) {
        k = block_symbols - tail_symbols;
        noise.sum = spin.sum = 0;
        noise.zero = spin.zero = first + k;
    }
    for (; k < count; ++k) {
        const auto add = [&](cumulative_sum& test, float support) {
            const float toll = least_toll + kept_share * power(test.usual);
            test.sum = std::max(test.sum + (d_present ? toll - support : support - toll), 0.0F);
            test.zero = test.sum > 0 ? test.zero : first + k + 1;
        };
        add(noise, block.over_noise.each[k]);
        add(spin, block.over_spin.each[k]);
        if (d_present ? std::max(noise.sum, spin.sum) < limit
                      : std::min(noise.sum, spin.sum) < limit) {
            continue;
        }
        if (d_present) {
            d_ended = noise.sum > spin.sum ? noise.zero : spin.zero;
            ended = true;
        } else {
            d_began = std::max(noise.zero, spin.zero);
        }
        d_present = !d_present;
        noise.sum = spin.sum = 0;
        noise.zero = spin.zero = first + k + 1;
    }
    d_tests = {noise, spin};
    return ended;
}

bool lock_monitor::observe(const block_report& block, symbol_index first, int count) {
    const bool ended = scan(block, first, count);
    d_tone_blocks = block.holds == content::tone ? std::min(d_tone_blocks + 1, longest_tone) : 0;
    if (block.holds != content::data) {
        return ended;
    }
    if (!d_proved) {
        d_tests[0].proof = std::max(d_tests[0].proof + block.over_noise.total, 0.0F);
        d_tests[1].proof = std::max(d_tests[1].proof + block.over_spin.total, 0.0F);
        d_proved = d_present && d_tests[0].proof > d_needed[0] && d_tests[1].proof > d_needed[1];
    }
    if (block.taught && d_present) {
        d_blocks = std::min(d_blocks + 1, averaged_blocks);
        // The fit's own figure counts for a few blocks.
        const float share = 1 / float(d_blocks + 2);
        d_evidence += share * (block.evidence / block_symbols - d_evidence);
        for (const auto& [test, total] : {std::pair(&d_tests[0], block.over_noise.total),
                                          {&d_tests[1], block.over_spin.total}}) {
            test->usual =
                std::max(test->usual + share * (total / block_symbols - test->usual), 0.0F);
        }
    }
    return ended;
}

} // namespace gr::correntropy::dsp
