// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detect/beam.h"

#include "dsp/core/rough_math.h"
#include "dsp/model/output_law.h"

namespace gr::correntropy::dsp {
namespace {

// A sequence with less than this share of the weight is not worth following.
constexpr float least_share = 1e-5F;
constexpr float least_quick_share = 2e-3F;
// Two sequences are merged once a difference between them could cost less than this, or than this
// share of what it has cost already.
constexpr float harmless_cost = 0.3F;
constexpr float harmless_share = 0.02F;
// If the next point costs more than this, only the points round the target have any chance.
constexpr float crisp_cost = 5;
constexpr float greatest_cost = 1e12F;
constexpr float widest_gap = 50;
constexpr int group_lanes = 4;
constexpr int room_to_grow = 64;

// A load that spans several recent stores waits for them all, so groups are written whole.
using lane_group = float __attribute__((vector_size(sizeof(float) * group_lanes)));

inline lane_group group_at(const float* from) {
    lane_group value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

/// Writes `change` of the real parts of a group and of the imaginary ones. It also gets those of
/// `extra`.
template <class T, class Change>
void rewrite_group(view<T> from, span<T> to, const T& extra, Change change) {
    const lane_group re = change(group_at(from.re()), std::real(extra));
    std::memcpy(to.re(), &re, sizeof re);
    if constexpr (is_complex<T>) {
        const lane_group im = change(group_at(from.im()), extra.imag());
        std::memcpy(to.im(), &im, sizeof im);
    }
}

/// The sum of a b, over a multiple of group_lanes.
template <class T>
T sum_of_products(view<T> a, view<T> b, int count) {
    lane_group re{};
    lane_group im{};
    for (int j = 0; j < count; j += group_lanes) {
        re += group_at(a.re() + j) * group_at(b.re() + j);
        if constexpr (is_complex<T>) {
            re -= group_at(a.im() + j) * group_at(b.im() + j);
            im += group_at(a.re() + j) * group_at(b.im() + j) +
                  group_at(a.im() + j) * group_at(b.re() + j);
        }
    }
    return as_sample<T>({(re[0] + re[2]) + (re[1] + re[3]), (im[0] + im[2]) + (im[1] + im[3])});
}

/// Past the knee, a cost grows only as a logarithm.
inline float tempered(float cost, float knee) {
    cost = std::min(greatest_cost, cost); // also for NaN
    return std::min(cost, knee * (1 + rough_log2(std::max(cost * (1 / knee), 1.0F))));
}

} // namespace

template <class T>
beam<T>::beam(const constellation<T>& points, settings given)
    : d_points(&points), d_settings(given), d_closest(points),
      d_stride(round_up(given.taps, group_lanes) + group_lanes), d_feedback(d_stride),
      d_histories(room_to_grow + given.width * d_stride), d_extended(d_histories),
      d_costs(std::size_t(given.width) * d_closest.listed()), d_bonuses(d_costs.size()),
      d_labels(d_costs.size()), d_live(d_costs.size()), d_group_of(d_costs.size()),
      d_group_weights(d_costs.size()), d_group_keys(d_costs.size()), d_leaders(d_costs.size()),
      d_children_of(d_costs.size()), d_label_bits(points.label_bits()) {
    expect_in_range(given.width <= widest);
    start();
}

template <class T>
void beam<T>::start(view<T> history) {
    d_front = room_to_grow;
    (d_histories.all() + d_front).clear(d_stride);
    (d_histories.all() + d_front).copy_from(history, std::min(history.size(), d_settings.taps));
    d_size = 1;
    d_weights[0] = 1;
    d_keys[0] = 0;
}

template <class T>
void beam<T>::set_row(view<T> row) {
    const int feedback = row.size() - 1;
    d_lead = row[0];
    d_length = round_up(feedback, group_lanes);
    for (int j = 0; j < feedback; j += group_lanes) {
        const auto inside = lane_group{0, 1, 2, 3} < float(feedback - j);
        rewrite_group<T>(row + (1 + j), d_feedback.all() + j, {},
                         [inside](lane_group taps, float none) { return inside ? taps : none; });
    }

    const float step_cost = half_dimensions<T> * power(d_points->spacing());
    const bool crisp = (power(d_lead) - d_settings.prior) * step_cost > crisp_cost || !soft();
    d_children = std::min(crisp ? 4 : (is_complex<T> ? 16 : 6), d_closest.listed());

    const float allowed = std::max(harmless_cost / step_cost, harmless_share * power(d_lead));
    int memory = feedback;
    for (float tail = 0; memory > 0 && (tail += power(row[memory])) < allowed;) {
        --memory;
    }
    // Even with no memory, a sequence stands for its own last symbol.
    const int bits = std::max(memory, 1) * d_label_bits;
    d_state_mask = bits < 64 ? (std::uint64_t(1) << bits) - 1 : ~std::uint64_t(0);
}

template <class T>
int beam<T>::best() const {
    return int(std::max_element(d_weights.begin(), d_weights.begin() + d_size) - d_weights.begin());
}

/// Lists each sequence's children with their squared errors. Returns how many each has.
template <class T>
[[gnu::always_inline]] inline int beam<T>::propose(const T& target, const T* known) {
    const T* const points = d_points->points().data();
    const int children = known != nullptr ? 1 : d_children;
    const T unbias = conjugate(d_lead) / std::max(power(d_lead) - d_settings.prior, 1e-12F);
    for (int parent = 0; parent < d_size; ++parent) {
        d_rests[parent] = target - sum_of_products<T>(d_feedback.all(), history(parent), d_length);
    }
    for (int parent = 0, n = 0; parent < d_size; ++parent) {
        const T rest = d_rests[parent];
        if (known != nullptr) {
            d_labels[parent] = 0;
            d_costs[parent] = power(rest - d_lead * *known);
            d_bonuses[parent] = power(*known);
            continue;
        }
        const std::uint16_t* const labels = d_closest.to(rest * unbias);
        for (int child = 0; child < children; ++child, ++n) {
            const T point = points[labels[child]];
            d_labels[n] = labels[child];
            d_costs[n] = power(rest - d_lead * point);
            d_bonuses[n] = power(point);
        }
    }
    return children;
}

template <class T>
inline float beam<T>::cost_of(int candidate) const {
    return tempered(half_dimensions<T> * d_costs[candidate], d_settings.outlier) -
           half_dimensions<T> * d_settings.prior * d_bonuses[candidate];
}

/// Extends the only sequence by its first child, if no other has a chance, as most do on a good
/// link. Returns the likelihood.
template <class T>
[[gnu::always_inline]] inline std::optional<float> beam<T>::follow_sure(int children,
                                                                        const T* known) {
    const float cost = cost_of(0);
    float nearest = greatest_cost;
    float bonus = 0;
    for (int n = 1; n < children; ++n) {
        nearest = std::min(nearest, d_costs[n]);
        bonus = std::max(bonus, d_bonuses[n]);
    }
    const float rival = tempered(half_dimensions<T> * nearest, d_settings.outlier) -
                        half_dimensions<T> * d_settings.prior * bonus;
    if (cost - rival > (soft() ? std::log(least_share) : std::log(least_quick_share))) {
        return std::nullopt;
    }
    const T& point = *(known != nullptr ? known : &d_points->points()[d_labels[0]]);
    if (d_front == 0) {
        (d_histories.all() + room_to_grow).copy_from(history(0), d_stride);
        d_front = room_to_grow;
    }
    rewrite_group<T>(history(0), d_histories.all() + (d_front - 1), point,
                     [](lane_group old, float newest) {
                         return lane_group{newest, old[0], old[1], old[2]};
                     });
    --d_front;
    d_keys[0] = d_keys[0] << d_label_bits | d_labels[0];
    d_error = d_rests[0] - d_lead * point;
    d_branches.resize(1);
    d_branches[0] = {1, d_labels[0], 0, 0};
    return rough_decay(std::clamp(cost, -widest_gap, widest_gap));
}

/// Turns the errors into weights that add up to 1. Returns the likelihood that they had.
template <class T>
float beam<T>::weigh(int count, int children) {
    float* const costs = d_costs.data();
    float least = greatest_cost;
    for (int n = 0; n < count; ++n) {
        costs[n] = cost_of(n);
        least = std::min(least, costs[n]);
    }
    for (int n = 0; n < count; ++n) {
        costs[n] = std::min(costs[n] - least, widest_gap);
    }
    for (int n = 0; n < count; ++n) {
        costs[n] = rough_decay(costs[n]);
    }
    float total = 0;
    for (int parent = 0, n = 0; parent < d_size; ++parent) {
        float family = 0;
        for (int child = 0; child < children; ++child, ++n) {
            costs[n] *= d_weights[parent];
            family += costs[n];
        }
        total += family;
    }
    for (int n = 0; n < count; ++n) {
        costs[n] *= 1 / total;
    }
    return total * rough_decay(std::clamp(least, -widest_gap, widest_gap));
}

/// Gathers the first `count` of d_live into groups that end alike. Returns how many those are.
template <class T>
int beam<T>::merge(int count, int children) {
    const unsigned per_child = (1U << 16) / children + 1;
    int groups = 0;
    for (int i = 0; i < count; ++i) {
        const int n = d_live[i];
        const std::uint64_t key = d_keys[n * per_child >> 16] << d_label_bits | d_labels[n];
        // Keys that share a slot by chance only miss a merger.
        std::uint16_t& slot = d_slots[(key & d_state_mask) * 0x9E3779B97F4A7C15U >> 56];
        if (slot < groups && ((d_group_keys[slot] ^ key) & d_state_mask) == 0) {
            d_group_weights[slot] += d_costs[n];
            if (d_costs[n] > d_costs[d_leaders[slot]]) {
                d_leaders[slot] = n;
                d_group_keys[slot] = key;
            }
        } else {
            slot = groups++;
            d_group_weights[slot] = d_costs[n];
            d_leaders[slot] = n;
            d_group_keys[slot] = key;
        }
        d_group_of[i] = slot;
    }
    return groups;
}

template <class T>
void beam<T>::keep_best(int count, int groups, int children, const T* known) {
    const float* const weights = d_group_weights.data();
    const unsigned per_child = (1U << 16) / children + 1;
    // Halving the range of a threshold takes no branch that depends on the data; a sort does.
    float threshold = 0;
    if (groups > d_settings.width) {
        float low = least_share / 2;
        threshold = 1;
        for (int round = 0; round < 7; ++round) {
            const float middle = std::sqrt(low * threshold);
            const auto above = std::count_if(weights, weights + groups,
                                             [middle](float weight) { return weight > middle; });
            (above >= d_settings.width ? low : threshold) = middle;
        }
        threshold = low;
    }
    std::array<std::uint16_t, widest + 1> kept; // NOLINT(*-member-init)
    int size = 0;
    for (int group = 0; group < groups; ++group) {
        const bool keeps = weights[group] > threshold && size < d_settings.width;
        kept[size] = group;
        d_children_of[group] = keeps ? size : widest;
        size += int(keeps);
    }

    float total = 0;
    for (int child = 0; child < size; ++child) {
        const int leader = d_leaders[kept[child]];
        const span<T> extended = d_extended.all() + (room_to_grow + child * d_stride);
        const view<T> before = history(int(leader * per_child >> 16));
        for (int j = 0; j < d_stride - group_lanes; j += group_lanes) {
            (extended + 1 + j).copy_from(before + j, group_lanes);
        }
        extended.set(0, known != nullptr ? *known : d_points->points()[d_labels[leader]]);
        d_keys[child] = d_group_keys[kept[child]];
        d_weights[child] = weights[kept[child]];
        total += d_weights[child];
    }
    std::swap(d_histories, d_extended);
    d_front = room_to_grow;
    d_size = size;
    const int likeliest = best();
    d_error =
        d_rests[d_leaders[kept[likeliest]] * per_child >> 16] - d_lead * history(likeliest)[0];

    d_branches.resize(count);
    for (int i = 0; i < count; ++i) {
        const int n = d_live[i];
        const int child = d_children_of[d_group_of[i]];
        d_branches[i] = {d_costs[n] / (child < widest ? weights[d_group_of[i]] : 1), d_labels[n],
                         std::uint8_t(n * per_child >> 16), std::uint8_t(child)};
    }
    for (int child = 0; child < size; ++child) {
        d_weights[child] *= 1 / total;
    }
}

template <class T>
float beam<T>::follow_likely(int children, const T* known) {
    const int count = d_size * children;
    const float likelihood = weigh(count, children);
    const float least = soft() ? least_share : least_quick_share;
    int live = 0;
    for (int n = 0; n < count; ++n) {
        d_live[live] = n;
        live += int(d_costs[n] > least);
    }
    keep_best(live, merge(live, children), children, known);
    return likelihood;
}

template <class T>
float beam<T>::step(const T& target, const T* known) {
    const int children = propose(target, known);
    const std::optional<float> sure = d_size == 1 ? follow_sure(children, known) : std::nullopt;
    const float likelihood = sure ? *sure : follow_likely(children, known);
    const float density = is_complex<T> ? power(d_lead) : std::abs(d_lead);
    return likelihood * density / (known != nullptr ? 1 : float(d_points->points().size()));
}

template class beam<float>;
template class beam<cfloat>;

} // namespace gr::correntropy::dsp
