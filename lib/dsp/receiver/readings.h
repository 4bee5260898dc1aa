// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/symbol_block.h"
#include "dsp/receiver/finding.h"
#include "dsp/track/block_report.h"

namespace gr::correntropy::dsp {

/// The figures of the last symbols that a model was good for.
class receiver_readings {
public:
    double mer = 0;       // dB
    double frequency = 0; // radians a symbol
    double impulse_rate = 0;
    double evidence = 0; // for each symbol
    double efficiency = 1;
    int prior = 0;
    bool sequences = false; // were detected
    /// The most telling thing that the fit test has found.
    finding found = finding::undecided;

    /// Good blocks since the last restart().
    std::int64_t blocks() const { return d_blocks; }
    void restart() { d_blocks = 0; }

    /// Once there has been a lock, only locked blocks count.
    template <class T>
    void add(const link_setup<T>& setup, const link_model<T>& model, const block_report& block,
             bool locked) {
        if (!locked && d_ever_locked) {
            return;
        }
        d_blocks = locked == d_ever_locked ? d_blocks : 0;
        d_ever_locked = locked;
        prior = model.prior;
        // The two detectors' figures do not mix.
        d_blocks = sequences == (block.sequence_noise > 0) ? d_blocks + 1 : 1;
        sequences = block.sequence_noise > 0;
        const float noise = sequences ? block.sequence_noise : model.noise;
        blend(mer, 10 * std::log10(setup.symbols.shapings[prior].power / noise), 384);
        blend(evidence, block.evidence / block_symbols, 1024);
        blend(efficiency, block.efficiency, 1024);
        blend(frequency, model.carrier.frequency, 512);
        blend(impulse_rate, double(block.impulses) / (block_symbols * setup.layout.rows), 8192);
    }

private:
    /// A plain mean at first, then an exponential one.
    void blend(double& reading, double value, std::int64_t symbols) const {
        reading += (value - reading) / double(std::min(d_blocks, symbols / block_symbols));
    }

    std::int64_t d_blocks = 0;
    bool d_ever_locked = false;
};

} // namespace gr::correntropy::dsp
