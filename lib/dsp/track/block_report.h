// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/data_checks.h"

namespace gr::correntropy::dsp {

struct tracking_options {
    float least_support; // blocks below it teach nothing
    bool adapt;          // otherwise only the carrier is followed
    bool remove_impulses;
    bool linear = false; // drops a model's plan for sequences
};

/// Each output's evidence that the signal is there, against one rival explanation.
struct support {
    view<float> each;
    float total;
};

/// Its views last until the next block.
struct block_report {
    support over_noise;
    support over_spin; // against the same outputs with the carrier lost
    float evidence;    // as residual_sums has it
    content holds;
    bool taught;  // it held the signal, so the model learned from it
    bool slipped; // the phase jumped, perhaps to another rotation
    int impulses;
    float efficiency = 0; // of its decisions, against known symbols
    /// The error power of outputs that come from detecting sequences; 0 for linear ones.
    float sequence_noise = 0;
};

} // namespace gr::correntropy::dsp
