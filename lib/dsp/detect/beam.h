// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/views.h"
#include "dsp/detect/closest_points.h"

#include <array>
#include <optional>

namespace gr::correntropy::dsp {

/// The likeliest sequences of symbols through a causal channel, grown one symbol at a time.
///
/// With target t and row f, symbol s(k) costs |t - sum of f(d) s(k - d)|^2 - prior |s(k)|^2, in
/// units of the noise's power. Sequences that the row can no longer tell apart are merged, and
/// their weights added.
template <class T>
class beam {
public:
    static constexpr int widest = 32;
    /// A beam that is narrower than this is only for quick decisions, and drops unlikely sequences
    /// sooner.
    static constexpr int narrowest_soft = 8;

    static constexpr float rare_outlier = 12;

    struct settings {
        int taps;       // in the longest row
        int width = 16; // sequences that are kept
        /// 1 if the rows come from a minimum-MSE design for symbols of unit power, whose Gaussian
        /// prior is then taken out again; 0 if they are the channel itself.
        float prior = 1;
        /// An error that costs more than this may be an impulse, so its cost grows only as a
        /// logarithm.
        float outlier = rare_outlier;
    };

    /// One sequence of the last step, extended by one point.
    struct branch {
        float share; // of its child's weight, or of all the weight if there was no room for it
        std::uint16_t point;
        std::uint8_t parent;
        std::uint8_t child; // `widest` for none
    };

    beam(const constellation<T>& points, settings given);

    /// Starts with one sequence, which ends in `history`, the newest first, and has 0 before that.
    void start(view<T> history = {});
    /// For the next steps. Its length, less a negligible tail, decides which sequences merge.
    void set_row(view<T> row);
    void set_outlier(float cost) { d_settings.outlier = cost; }
    /// Takes the next target, and perhaps the value of its symbol. Returns the target's likelihood,
    /// given those before it, over what it would be if the symbols were Gaussian. GCC passes a
    /// complex value through the stack, with a stall, hence the reference.
    float step(const T& target, const T* known = nullptr);

    bool soft() const { return d_settings.width >= narrowest_soft; }
    int size() const { return d_size; }
    /// They add up to 1.
    float weight(int sequence) const { return d_weights[sequence]; }
    int best() const;
    /// Of the last target, with the best() sequence.
    T newest_error() const { return d_error; }
    /// The newest symbol first.
    view<T> history(int sequence) const {
        return d_histories.all() + (d_front + sequence * d_stride);
    }
    closest_points<T>& closest() { return d_closest; }
    /// Of the last step.
    const std::vector<branch>& branches() const { return d_branches; }

private:
    int propose(const T& target, const T* known);
    float cost_of(int candidate) const;
    std::optional<float> follow_sure(int children, const T* known);
    float follow_likely(int children, const T* known);
    float weigh(int count, int children);
    int merge(int count, int children);
    void keep_best(int count, int groups, int children, const T* known);

    const constellation<T>* d_points;
    settings d_settings;
    closest_points<T> d_closest;
    int d_stride; // of a history

    T d_lead{};           // the row's first tap
    buffer<T> d_feedback; // and the rest
    int d_length = 0;     // of the feedback, in whole vectors
    int d_children = 1;
    std::uint64_t d_state_mask = 0; // the part of a key that the row depends on

    int d_size = 0;
    T d_error{};
    std::array<T, widest> d_rests{}; // the target less each sequence's feedback
    std::array<float, widest> d_weights{};
    std::array<std::uint64_t, widest> d_keys{}; // the labels of the latest symbols
    buffer<T> d_histories, d_extended;
    int d_front = 0; // a lone sequence grows into the room before this
    std::vector<branch> d_branches;

    // Candidates: each sequence's children in turn.
    std::vector<float> d_costs, d_bonuses;
    std::vector<std::uint16_t> d_labels, d_live, d_group_of;
    // Candidates that end alike.
    std::vector<float> d_group_weights;
    std::vector<std::uint64_t> d_group_keys;
    std::vector<std::uint16_t> d_leaders, d_children_of;
    std::array<std::uint16_t, 256> d_slots{};
    int d_label_bits;
};

} // namespace gr::correntropy::dsp
