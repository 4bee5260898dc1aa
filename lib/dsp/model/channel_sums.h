// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/channel_model.h"
#include "dsp/model/link_model.h"

namespace gr::correntropy::dsp {

/// Gathers what a channel and decisions leave unexplained of the input, and makes a better channel
/// of it.
template <class T>
class channel_sums {
public:
    channel_sums(const array_ops<T>& ops, int rows);

    /// Takes `count` samples of each row from index `first` on. `sent` starts at the first of them,
    /// and reaches as far as the channel beyond both ends. Outliers are left out, and so are the
    /// samples where `hit`, unless null, is not 0.
    void add(const channel_model<T>& channel, const input_rows<T>& rows,
             const input_rows<float>* hit, int first, view<T> sent, int count);
    void clear();

    int symbols() const { return d_symbols; }
    /// The mean of what was left: DC.
    T mean() const { return d_sum / (d_samples + 1); }
    /// The power by which least squares would move the response, over what noise alone would give.
    float surprise(const channel_model<T>& channel) const;
    /// The channel moved by these shares of the way to least squares, and to the noise that was
    /// seen. Paths at its ends that do not stand out from the noise become 0.
    channel_model<T> improved(const channel_model<T>& channel, float step, float noise_step) const;

private:
    float tap_variance() const;
    T change(int slot) const;

    const array_ops<T>* d_ops;
    channel_model<T> d_sums; // of the residual times the symbols, and times itself
    input_rows<T> d_residuals;
    buffer<float> d_zeroed;
    T d_sum{};
    float d_samples = 0; // that were not left out
    float d_energy = 0;  // of the symbols
    int d_symbols = 0;
};

} // namespace gr::correntropy::dsp
