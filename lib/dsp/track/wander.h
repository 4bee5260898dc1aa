// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/symbol_block.h"
#include "dsp/simd/array_ops.h"

namespace gr::correntropy::dsp {

/// Follows an error that wanders within a block: the baseline after AC coupling, or the phase and
/// gain after a noisy oscillator or a pumping AGC.
///
/// Each output is corrected by the mean error of its neighbours, never by its own, and only as
/// far as that mean has been predicting the errors. Where nothing wanders it does nothing.
template <class T>
class wander {
public:
    static constexpr int reach = 16; // symbols on each side

    explicit wander(const array_ops<T>& ops)
        : d_ops(ops), d_errors(block_symbols + 2 * reach), d_window(2 * reach + 1),
          d_mean(block_outputs) {
        for (int k = 1; k <= reach; ++k) {
            const float weight = float(reach + 1 - k) / (reach * (reach + 1));
            d_window.set(reach - k, weight);
            d_window.set(reach + k, weight);
        }
    }

    void clear() {
        forget();
        d_blocks = 0;
    }

    /// Call after a block without data, whose errors would pull the output towards a point.
    void forget() { d_match = d_energy = d_share = 0; }

    /// Call once a block. While all is steady, one block in a few is enough to keep watch.
    bool wants_block() {
        const bool follows_on = d_looked;
        d_looked = ++d_blocks < watch_blocks || d_share > 0 || d_blocks % watch_blocks == 0;
        d_middle = 0;
        if (d_looked && follows_on) {
            d_errors.all().copy_from(d_errors.all() + block_symbols, reach);
        } else if (d_looked) {
            d_errors.all().clear(reach);
        }
        return d_looked;
    }

    /// Where the weighted errors of the block and of `reach` outputs after it go.
    span<T> errors() { return d_errors.all() + reach; }

    /// Works out correction() from errors(). False if there is none to make.
    bool estimate() {
        const span<T> mean = d_mean.all();
        d_ops.fill(0, mean, block_symbols);
        d_ops.filter(d_errors.all(), d_window.all(), d_window.size(), mean, block_symbols);
        // The share was judged on earlier blocks, so it can't be fitting this one's noise.
        const float share = d_share;
        d_match += (std::real(d_ops.dot(errors(), mean, block_symbols)) - d_match) * averaging;
        d_energy += (d_ops.energy(mean, block_symbols) - d_energy) * averaging;
        d_share = d_match > least_match * d_energy
                      ? std::min(eagerness * d_match / d_energy, largest_share)
                      : 0;
        if (share == 0) {
            return false;
        }
        d_ops.scale(share, mean, mean, block_symbols);
        d_ops.fill(mean[block_symbols - 1], mean + block_symbols, block_outputs - block_symbols);
        d_middle = (mean[block_symbols / 4] + mean[3 * block_symbols / 4]) / 2.0F;
        return true;
    }

    /// For block_outputs outputs; those after the block get its last value.
    span<T> correction() { return d_mean.all(); }
    /// Roughly the mean of this block's correction, for a slower loop to take over.
    T typical() const { return d_middle; }

private:
    static constexpr int watch_blocks = 16;
    static constexpr float averaging = gain_for(768);
    /// Twice the standard deviation that white errors give the match.
    static constexpr float least_match = 0.35F;
    /// Wrong decisions hide part of a wander, so a little more is taken out than is seen.
    static constexpr float eagerness = 1.2F;
    static constexpr float largest_share = 1.1F;

    const array_ops<T>& d_ops;
    buffer<T> d_errors, d_window, d_mean;
    T d_middle{};
    float d_match = 0;
    float d_energy = 0;
    float d_share = 0;
    std::int64_t d_blocks = 0;
    bool d_looked = false;
};

} // namespace gr::correntropy::dsp
