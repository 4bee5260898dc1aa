// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/auto/alphabet.h"
#include "dsp/auto/model.h"

#include <array>
#include <vector>

namespace gr::correntropy::dsp {

/// Finds impulses in a block of equalized outputs and subtracts them from outputs and input.
///
/// An impulse adds a scaled copy of the taps to the outputs. Guessing the symbol under the
/// strongest tap fixes the scale, and only the right guess puts the neighbours back on the
/// constellation. Impulses that lie close together are guessed together.
template <class T>
class impulse_remover {
public:
    /// Outputs that it needs to see: the block, and enough after it to judge the block's last.
    static constexpr int outputs = block_symbols + 32;

    /// One block's signals. `y` and `turn` may be indexed a tap span beyond both ends.
    struct workspace {
        const std::vector<planar_buffer<T>>&
            rows; // input; index `past` is the block's first symbol
        planar<T> y;
        planar<T> turn; // what took the carrier off y
        const model<T>& fitted;
    };

    impulse_remover(const array_ops<T>& ops, const alphabet<T>& symbols, const tap_layout& layout);

    void clear() { d_hits.clear(); }
    /// Notes that `removed` was already taken off a sample, `at` symbols into the block.
    void add_blanked(int phase, int at, T removed, bool erased);

    /// Whether too many samples are hit for the rest to vouch for them.
    bool swamped() const {
        return int(d_hits.size()) > (outputs + d_layout.span) * d_layout.sps * 3 / 10;
    }
    /// Returns how many impulses the block had.
    int clean(const workspace& block, bool search);
    /// False if the last clean() left the outputs as they were.
    bool changed() const { return d_prepared; }
    /// Lowers `reliability` for the block's outputs that could not be rebuilt with confidence.
    void rate(float* reliability) const;
    /// Adds all that was removed back onto `block.y`, which gives the linear output.
    void restore(const workspace& block);
    /// Whether an impulse lies so near the block's start that clear() would spoil outputs.
    bool straddles_start() const {
        return std::any_of(d_hits.begin(), d_hits.end(),
                           [this](const hit& one) { return anchor(one) > -8 && anchor(one) < 4; });
    }
    /// Moves on to the next block.
    void advance();

private:
    static constexpr int most_together = symbol_trial<T>::max_unknowns;
    static constexpr int strong_taps = 8;

    struct hit {
        int phase;
        int at;
        T removed{};
        bool blanked = false; // certainly an impulse, from its size in the input
        bool erased = false;  // the sample's value is lost
        bool solved = false;
        bool final = false;
        float confidence = 0;

        bool same_sample(const hit& other) const { return at == other.at && phase == other.phase; }
    };

    /// What a unit impulse on one phase adds to successive outputs.
    struct response {
        planar_buffer<T> values;
        std::array<int, strong_taps> strongest{}; // indices, strongest first
        int strong_count = 0;
        float peak = 0;
    };

    /// Impulses that are fitted together, and the outcome.
    struct group {
        std::array<hit, most_together> members{};
        std::array<T, most_together> change{};
        int size = 0;
        float gain = -1e9F; // fall in misfit
        float margin = 0;
        bool quiet = false; // nothing is left to explain

        bool has(const hit& one) const {
            return std::any_of(members.begin(), members.begin() + size,
                               [&one](const hit& member) { return member.same_sample(one); });
        }
        group with(const hit& one) const {
            group larger{members, {}, size + 1};
            larger.members[size] = one;
            return larger;
        }
    };

    void prepare(const workspace& block);
    int first_output(const hit& one) const { return one.at - d_layout.future; }
    int anchor(const hit& one) const {
        return first_output(one) + d_responses[one.phase].strongest[0];
    }
    hit hit_under(int phase, int output) const;
    group around(const hit& one, int most) const;
    void fit(const workspace& block, group& trial);
    bool negligible(const hit& one, T change) const;
    bool convincing(const group& trial) const;
    bool crowded(int centre) const;
    void apply(const workspace& block, const group& chosen);
    void subtract(const workspace& block, hit& one, T change);
    bool explain(const workspace& block, int centre);
    void search_all(const workspace& block);
    void polish(const workspace& block, hit& one);
    void update_costs(const workspace& block, int first, int last);

    const array_ops<T>& d_ops;
    const alphabet<T>& d_symbols;
    tap_layout d_layout;
    int d_most_known;   // largest group of blanked samples
    int d_most_guessed; // largest group with a guessed position
    std::array<planar_buffer<T>, most_together> d_choices;
    std::vector<response> d_responses;
    std::vector<hit> d_hits;
    planar_buffer<float> d_costs;
    planar_buffer<T> d_drift;
    float d_sharpness = 1;
    float d_evidence = 0; // a fading count of impulses that were beyond doubt
    bool d_prepared = false;
    bool d_rebuildable = false;
    int d_budget = 0;
};

} // namespace gr::correntropy::dsp
