// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/auto/model.h"
#include "dsp/simd/array_ops.h"

#include <utility>

namespace gr::correntropy::dsp {

/// Restores a baseline that wanders within a block, as it does after AC coupling or a DC blocker.
///
/// Each output is corrected by the mean error of its neighbours, never by its own, and only as
/// far as that mean has been predicting the errors. On a steady baseline it does nothing.
template <class T>
class baseline {
public:
    static constexpr int reach = 16;

    explicit baseline(const array_ops<T>& ops)
        : d_ops(ops), d_errors(block_symbols + 2 * reach), d_window(2 * reach + 1),
          d_mean(block_symbols) {
        for (int k = -reach; k <= reach; ++k) {
            d_window.set(k + reach,
                         k == 0 ? 0 : float(reach + 1 - std::abs(k)) / (reach * (reach + 1)));
        }
    }

    void clear() {
        forget();
        d_blocks = 0;
    }

    /// Call after a block without data, whose errors would pull the output towards a point.
    void forget() { d_match = d_energy = d_share = 0; }

    /// While the baseline is steady, one block in a few is enough to keep watch.
    bool wants_block() {
        const bool follows_on = d_looked;
        d_looked = ++d_blocks < 16 || d_share > 0 || d_blocks % 8 == 0;
        if (d_looked && follows_on) {
            d_errors.view().copy_from(d_errors.view() + block_symbols, reach);
        } else if (d_looked) {
            d_errors.view().clear(reach);
        }
        return d_looked;
    }

    /// Where the weighted errors of the block and of `reach` outputs after it go.
    planar<T> errors() const { return d_errors.view() + reach; }

    /// Corrects `count` outputs; those after the block get its last correction. True if it did.
    bool correct(planar<T> outputs, int count) {
        const planar<T> mean = d_mean.view();
        d_ops.fill(0, mean, block_symbols);
        d_ops.filter(d_errors.view(), d_window.view(), d_window.size(), mean, block_symbols);
        // The share was judged on earlier blocks, so it can't be fitting this one's noise.
        const float share = d_share;
        d_match += (std::real(d_ops.dot(errors(), mean, block_symbols)) - d_match) / 12;
        d_energy += (std::real(d_ops.dot(mean, mean, block_symbols)) - d_energy) / 12;
        d_share = d_match > 0.35F * d_energy ? 1.2F * std::min(d_match / d_energy, 1.0F) : 0;
        if (share == 0) {
            return false;
        }
        d_ops.combine(1, outputs, share, mean, outputs, block_symbols);
        d_applied = share * (mean[block_symbols / 4] + mean[3 * block_symbols / 4]) / 2.0F;
        d_ops.fill(mean[block_symbols - 1], mean, count - block_symbols);
        const planar<T> after = outputs + block_symbols;
        d_ops.combine(1, after, share, mean, after, count - block_symbols);
        return true;
    }

    /// Roughly the mean of the last correction, for the slower DC loop to take over.
    T take_mean() { return std::exchange(d_applied, T{}); }

private:
    const array_ops<T>& d_ops;
    planar_buffer<T> d_errors, d_window, d_mean;
    T d_applied{};
    float d_match = 0;
    float d_energy = 0;
    float d_share = 0;
    std::int64_t d_blocks = 0;
    bool d_looked = false;
};

} // namespace gr::correntropy::dsp
