// SPDX-License-Identifier: GPL-3.0-or-later
// Follows the error power away from impulses.
#pragma once

#include "dsp/model/symbol_block.h"

namespace gr::correntropy::dsp {

/// Catches up with a sudden change of noise, which must not be taken for impulses. The block's
/// distances must be current.
template <class T>
void rescale_noise(const array_ops<T>& ops, symbol_block<T>& block) {
    // Gaussian errors put about 65% of the distances below their power, and 30% below a quarter.
    constexpr int too_few = block_symbols / 8;
    constexpr int too_many = block_symbols * 3 / 4;
    constexpr float least_noise = 1e-8F;
    const auto below = [&](float limit) { return ops.count_below(block.distances.all(), block_symbols, limit); };
    while (block.noise < 1 && below(block.noise) < too_few) {
        block.noise *= 2;
    }
    while (block.noise > least_noise && below(block.noise / 4) > too_many) {
        block.noise /= 2;
    }
}

template <class T>
float updated_noise(float noise, const residual_sums<T>& sums) {
    return noise + gain_for(320) * (alphabet<T>::noise_from(sums.clipped / block_symbols) - noise);
}

} // namespace gr::correntropy::dsp
