// SPDX-License-Identifier: GPL-3.0-or-later
// How strong the references are over the samples that reach one block.
#if defined(CORRENTROPY_REFERENCE_LEVELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_REFERENCE_LEVELS_INL_H
#undef CORRENTROPY_REFERENCE_LEVELS_INL_H
#else
#define CORRENTROPY_REFERENCE_LEVELS_INL_H
#endif

#include "dsp/rules/cancel/block_moments-inl.h"
#include "dsp/rules/cancel/harm_guard-inl.h"
#include "dsp/rules/cancel/path_estimator.h"

#include <numeric>

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

template <class T>
class reference_levels {
public:
    explicit reference_levels(canceller_shape shape)
        : d_shape(shape), d_ones(shape.block),
          d_powers(shape.references, std::vector<float>(shape.partitions() + 1)),
          d_reach((shape.taps + group_length - 2) / group_length),
          d_energies(d_reach + shape.block / group_length), d_sums(d_energies.size() + 1),
          d_widening(shape.block / group_length) {
        std::fill_n(d_ones.all().re(), shape.block, 1.0F);
    }

    /// Also sets each block_mean.
    void take_block(std::vector<reference_path<T>>& paths) {
        const int groups = d_shape.block / group_length;
        std::copy(d_energies.begin() + groups, d_energies.end(), d_energies.begin());
        std::fill(d_energies.begin() + d_reach, d_energies.end(), 0.0F);
        d_newest = (d_newest + 1) % (d_shape.partitions() + 1);
        for (int r = 0; r < d_shape.references; ++r) {
            const view<T> x = paths[r].samples.at(0);
            const auto found = moments_of(x, {d_ones.all(), d_shape.block, float(d_shape.block)});
            paths[r].block_mean = found.mean;
            d_powers[r][d_newest] = found.variance + least_share_of_mean * power(found.mean);
            for (int group = 0; group < groups; ++group) {
                vec energy = splat(0.0F);
                for (int i = 0; i < group_length; i += lanes) {
                    energy = energy + power(load(x + (group * group_length + i)));
                }
                d_energies[d_reach + group] += sum(energy);
            }
        }
    }

    /// The variance of the strongest block under the taps.
    float level(int reference) const {
        return *std::max_element(d_powers[reference].begin(), d_powers[reference].end());
    }

    /// For each group, how far the energy under the taps stands above the block's least. An error
    /// that is large only as the reference is large is no impulse: it is what there is to cancel.
    const float* widening() {
        std::inclusive_scan(d_energies.begin(), d_energies.end(), d_sums.begin() + 1, std::plus<>(),
                            0.0);
        for (std::size_t group = 0; group < d_widening.size(); ++group) {
            d_widening[group] = float(d_sums[group + d_reach + 1] - d_sums[group]);
        }
        const auto [least, most] = std::minmax_element(d_widening.begin(), d_widening.end());
        const float usual =
            std::max({chance_rise * *least, *most / largest_widening, silent_power});
        for (float& energy : d_widening) {
            energy = std::max(energy / usual, 1.0F);
        }
        return d_widening.data();
    }

private:
    /// Keeps the rounding of a constant reference from being taken for its signal.
    static constexpr float least_share_of_mean = 1e-4F;
    /// A steady reference's energy varies this much from group to group.
    static constexpr float chance_rise = 4;
    static constexpr float largest_widening = 1e9F;

    canceller_shape d_shape;
    buffer<float> d_ones;
    /// For each reference, a ring of blocks.
    std::vector<std::vector<float>> d_powers;
    int d_newest = 0;
    /// How many earlier groups the taps reach.
    int d_reach;
    std::vector<float> d_energies;
    std::vector<double> d_sums;
    std::vector<float> d_widening;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
