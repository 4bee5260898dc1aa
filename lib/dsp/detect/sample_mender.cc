// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detect/sample_mender.h"

namespace gr::correntropy::dsp {
namespace {

// Any link is taken to have this share of its samples hit, and this many for each clear impulse.
constexpr float least_rate = 2e-4F;
constexpr float hits_a_clear_one = 2;
constexpr float clear_row_power = 1; // the rows have unit power
constexpr float rate_gain = gain_for(1024);
// No sample of the signal has more power than this. On a link with impulses, one is
// likelier to be an impulse well before that.
constexpr float rare_power = 40;
template <class T>
constexpr float suspect_power = is_complex<T> ? 5.5F : 9.0F;
constexpr float mended_reach = 2.5F; // standard deviations

} // namespace

template <class T>
sample_mender<T>::sample_mender(const link_setup<T>& setup, int length)
    : d_setup(setup), d_length(length), d_rows(setup.layout.rows, buffer<T>(length)),
      d_doubts(setup.layout.rows, buffer<float>(length)),
      d_locator(setup.ops, setup.layout.rows, examined) {}

template <class T>
void sample_mender<T>::start() {
    d_primed = false;
    d_locator.start();
    d_rate = 0;
}

/// Symbols are bounded, so size alone places most impulses, and exactly.
template <class T>
float sample_mender<T>::greatest_power(const channel_model<T>& channel, int row) const {
    if (rate() == 0) {
        return rare_power;
    }
    float size = 0;
    float energy = 0;
    for (int delay = -channel.reach; delay <= channel.reach; ++delay) {
        size += std::sqrt(power(channel.at(row, delay)));
        energy += power(channel.at(row, delay));
    }
    const float noise = channel.noise_power();
    return std::min(power(size * d_setup.symbols.points.peak() + mended_reach * std::sqrt(noise)),
                    suspect_power<T> * (energy + noise));
}

template <class T>
void sample_mender<T>::load(const sample_store<T>& input, symbol_index end,
                            const link_model<T>& model) {
    const int kept = std::exchange(d_primed, true) ? d_length - block_symbols : 0;
    const int count = d_length - kept;
    d_suspects.clear();
    for (int row = 0; row < d_setup.layout.rows; ++row) {
        const span<float> doubts = d_doubts[row].all();
        d_rows[row].all().copy_from(d_rows[row].all() + block_symbols, kept);
        doubts.copy_from(doubts + block_symbols, kept);
        d_setup.ops.normalise(input.read(row, end - count, count), count, model.dc, model.scale,
                              greatest_power(model.sequence->channel, row),
                              d_rows[row].all() + kept, doubts + kept);
        const view<float> zeroed = doubts + first_examined();
        for (int k = 0; (k += d_setup.ops.find_above(zeroed + k, examined - k, 0)) < examined;
             ++k) {
            d_suspects.push_back({row, k, true});
        }
    }
}

template <class T>
int sample_mender<T>::advance(const sample_store<T>& input, symbol_index end,
                              const link_model<T>& model) {
    load(input, end, model);
    if (int(d_suspects.size()) > d_locator.most_suspects) {
        return 0;
    }
    d_locator.locate(*model.sequence, d_rows, first_examined(),
                     -std::log(least_rate + hits_a_clear_one * d_rate), d_suspects);
    int impulses = 0;
    int clear = 0;
    for (const auto& one : d_suspects) {
        // The later ones may be the side of an impulse that is not yet in view, and come up again.
        if (one.at < block_symbols) {
            const int at = first_examined() + one.at;
            const T raw = input.read(one.row, end - d_length + at, 1)[0];
            d_rows[one.row].set(at, d_rows[one.row][at] + one.change);
            d_doubts[one.row].set(at, one.variance);
            // Both are false for an erased sample.
            const float removed = power((raw - model.dc) * model.scale - d_rows[one.row][at]);
            impulses += int(removed > 4 * one.variance);
            clear += int(removed > std::max(clear_row_power, 16 * one.variance));
        }
    }
    d_rate += rate_gain * (float(clear) / float(block_symbols * d_setup.layout.rows) - d_rate);
    return impulses;
}

template class sample_mender<float>;
template class sample_mender<cfloat>;

} // namespace gr::correntropy::dsp
