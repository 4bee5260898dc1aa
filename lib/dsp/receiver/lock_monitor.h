// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/symbol_block.h"

namespace gr::correntropy::dsp {

/// Watches each block's score for the moment the signal is lost, with a cumulative-sum test.
class lock_monitor {
public:
    lock_monitor(float noise_score, float impostor_score)
        : d_noise_score(noise_score), d_impostor_score(impostor_score) {}

    void start(float score, bool certain, symbol_index position) {
        d_usual = score;
        d_certain = certain;
        d_deficit = d_proof = 0;
        d_idle_blocks = 0;
        d_seen_signal = false;
        d_last_good = position;
    }

    /// Blocks below this count against the lock.
    float least_score() const { return d_usual - std::max(0.4F * (d_usual - d_noise_score), 0.04F); }
    /// Blocks below this must not move the model. Skipping merely unlucky ones would let it drift.
    float least_teaching_score() const { return std::min(least_score(), d_usual - 0.13F); }
    float usual_score() const { return d_usual; }

    /// Takes the block that ends at `end`.
    void observe(float score, bool idle, symbol_index end) {
        // No one block counts for much, so a dropout of two is ridden through.
        d_deficit = std::max(d_deficit + std::min(least_score() - score, 0.45F * patience), 0.0F);
        d_idle_blocks = idle ? d_idle_blocks + 1 : 0;
        if (d_deficit == 0) {
            d_last_good = end;
            d_seen_signal = true;
        }
        if (!idle && d_deficit < patience / 2) {
            // A faint signal takes longer to measure.
            d_usual += (score - d_usual) / (d_usual > d_noise_score + 0.2F ? 16.0F : 64.0F);
        }
        // The same test the other way round earns a lock for a model that was only being followed.
        d_proof = idle ? 0 : std::clamp(d_proof + score - d_impostor_score - impostor_clearance, 0.0F, 2.0F);
        d_certain = d_usual > d_impostor_score && (d_certain || (d_proof > 1 && d_deficit == 0));
    }

    /// Forgives the blocks so far, which came before the signal began.
    void wait() { d_deficit = 0; }

    bool certain() const { return d_certain; }
    bool seen_signal() const { return d_seen_signal; }
    bool lost() const { return d_deficit > patience || d_usual < d_noise_score + 0.01F; }
    /// An idle pattern scores well, but so does a bare carrier.
    bool proved() const { return d_certain && d_seen_signal && d_idle_blocks < longest_idle; }
    /// The end of the last block known to be good.
    symbol_index last_good() const { return d_last_good; }

private:
    static constexpr float patience = 0.5F;
    static constexpr int longest_idle = 6;

    float d_noise_score;
    float d_impostor_score;
    float d_usual = 0;
    float d_deficit = 0;
    float d_proof = 0;
    std::int64_t d_idle_blocks = 0;
    bool d_certain = false;
    bool d_seen_signal = false;
    symbol_index d_last_good = 0;
};

} // namespace gr::correntropy::dsp
