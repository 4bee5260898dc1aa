// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/fit_test.h"

#include "dsp/model/data_checks.h"
#include "dsp/receiver/divergence.h"

#include <array>
#include <numeric>
#include <utility>

namespace gr::correntropy::dsp {
namespace {

constexpr int usual_capacity = 2048;
constexpr int blocks_between_tests = 256; // of a lock whose points do not stand apart
// A frugal receiver tests less and less often, up to once in 8,192 symbols.
constexpr int free_refusals = 16;
constexpr int most_refusals = 32;
constexpr int rest_a_refusal = 8; // blocks
// Outputs that have failed are kept until they are this many, so that no lucky few get a lock.
constexpr int fewest_to_drop = 512;

// Any constellation is refused whose divergence is above the tolerance. Clear points prove more by
// themselves, so their noise may be further from Gaussian.
float tolerance_at(float evidence) { return 0.04F + 0.12F * power(std::max(evidence, 0.0F)); }
constexpr float blurred_spacing = 9; // squared, in noise powers
// For blurred points whose tails are as heavy as they should be. It falls with lighter ones.
constexpr float blurred_tolerance = 0.026F;
constexpr float fewest_in_tails = 5; // for each bit
constexpr float accepting_deviations = 2;
constexpr float refusing_deviations = 4;

// A smaller constellation has at most half the points, and strays add a few.
constexpr float least_used_share = 0.56F;
constexpr float inlier_power = 9; // times the noise
constexpr float least_inlier_share = 0.9F;
// For each symbol, of points that stand well apart and of those that begin to touch
constexpr float clear_evidence = 2;
constexpr float blurred_evidence = 0.7F;
constexpr float most_of_a_ring = 0.8F;
constexpr int longest_period = 32;
// Only clear points can vouch for data that all but repeats. Taps can make blurred ones of any
// pattern.
float repeating_share(float evidence, int dimensions, int count) {
    return evidence * 2 / float(dimensions) > 2.8F
               ? 0.93F
               : std::max(0.2F + 0.12F * evidence, 3.5F / std::sqrt(float(count)));
}

// An equalizer's own outputs are coloured by up to this much, where the channel has a dip.
constexpr float usual_colour = 0.2F;

/// Below about the SNR at which a rate-1/2 code fails, one constellation looks like any other.
template <class T>
bool too_noisy(const output_law<T>& law) {
    return law.noise * (1.6F + 0.1F * float(law.points.label_bits())) >
           power(law.points.spacing()) * half_dimensions<T>;
}

/// Whether the outputs are BPSK or QPSK on a carrier, which can step round a ring of more points.
template <class T>
bool spins(const array_ops<T>& ops, view<T> y) {
    constexpr float tone_evidence = 1.5F;
    buffer<T> raised(y.size());
    ops.multiply(y, y, raised.all(), y.size());
    const float second = colour_evidence<T>(ops, raised.all());
    ops.multiply(raised.all(), raised.all(), raised.all(), y.size());
    return std::max(second, colour_evidence<T>(ops, raised.all())) > tone_evidence;
}

/// Whether changes of symbol come too seldom one after another, as when each is held for a while.
template <class T>
bool holds_symbols(view<T> decisions) {
    float changes = 0;
    float pairs = 0;
    for (int k = 2; k < decisions.size(); ++k) {
        const bool change = decisions[k] != decisions[k - 1];
        changes += float(change);
        pairs += float(change && decisions[k - 1] != decisions[k - 2]);
    }
    return pairs < 0.6F * changes * changes / float(decisions.size());
}

/// Whether a smaller constellation fades across the rings of this one. The points in use then
/// change with time, so near symbols are alike far more often than any two are.
template <class T>
bool drifts(const constellation<T>& points, view<T> decisions) {
    constexpr int near = 16;
    constexpr float telling_ratio = 1.5F;
    constexpr float telling_deviations = 5;
    if (power(points.peak()) < 1.1F * points.power()) {
        return false; // there is only one ring
    }
    const int count = decisions.size();
    std::vector<int> all(points.points().size());
    std::vector<int> recent(all.size());
    std::array<int, near> last{};
    int any_pairs = 0;
    int near_pairs = 0;
    for (int k = 0; k < count; ++k) {
        const int index = points.index_of(decisions[k]);
        any_pairs += all[index]++;
        near_pairs += recent[index]++;
        recent[std::exchange(last[k % near], index)] -= int(k >= near);
    }
    const float expected =
        float(any_pairs) * float(near * (2 * count - near - 1)) / (float(count) * float(count - 1));
    return float(near_pairs) > std::max(telling_ratio * expected,
                                        expected + telling_deviations * std::sqrt(expected + 1));
}

} // namespace

template <class T>
fit_test<T>::fit_test(const link_setup<T>& setup)
    : d_setup(setup),
      d_outputs(std::max(usual_capacity,
                         round_up(2 * int(setup.symbols.points.points().size()), block_symbols))) {}

template <class T>
void fit_test<T>::start(float noise) {
    d_count = d_next_look = d_rest = 0;
    d_found = finding::undecided;
    if (noise * 4 < d_past_noise || noise > 4 * d_past_noise) {
        d_past_misfit = d_past_noise = 0;
    }
}

template <class T>
void fit_test<T>::add(view<T> y, const output_law<T>& law, float evidence) {
    const bool accepted = d_found == finding::fits;
    d_rest -= int(d_rest > 0);
    if (d_rest > 0 || (accepted && law.separated())) {
        d_count = 0;
        return;
    }
    (d_outputs.all() + d_count).copy_from(y, block_symbols);
    d_count += block_symbols;
    const bool full = d_count == d_outputs.size();
    if (!full && (accepted || d_count < d_next_look)) {
        return;
    }
    const finding found = examine(law, evidence);
    d_found = found == finding::undecided ? d_found : found;
    d_next_look = d_count + d_count / 4;
    if (full || found == finding::fits ||
        (found != finding::undecided && d_count >= fewest_to_drop)) {
        d_count = 0;
        d_next_look = fewest_to_drop / 2;
        d_refusals = d_found == finding::fits ? 0 : std::min(d_refusals + 1, most_refusals);
        d_rest = d_found == finding::fits ? blocks_between_tests
                 : d_setup.frugal_after   ? rest_a_refusal * std::max(d_refusals - free_refusals, 0)
                                          : 0;
    }
}

template <class T>
std::vector<float> fit_test<T>::point_shares(view<T> y, view<T> decisions, float noise) const {
    const constellation<T>& points = d_setup.symbols.points;
    std::vector<float> shares(points.points().size());
    for (int k = 0; k < decisions.size(); ++k) {
        const bool inlier = power(y[k] - decisions[k]) < inlier_power / half_dimensions<T> * noise +
                                                             power(points.spacing() / 10);
        shares[points.index_of(decisions[k])] += inlier ? 1 / float(decisions.size()) : 0;
    }
    return shares;
}

template <class T>
float fit_test<T>::used_share(const output_law<T>& law, const std::vector<float>& shares) const {
    // Noise takes this share of a point's outputs to each neighbour, and outliers land anywhere.
    const float leak =
        std::erfc(law.points.spacing() / 2 * std::sqrt(half_dimensions<T> / law.noise)) / 2;
    const float stray =
        std::min(6 * leak + std::max(outlier_share,
                                     1 - std::accumulate(shares.begin(), shares.end(), 0.0F)),
                 0.5F) /
        float(shares.size());
    const float chance =
        std::min(2 * std::sqrt(stray / float(d_count)), 0.3F / float(shares.size()));
    // A point that is listed twice counts once, and one that shaping all but rules out, not at all.
    float listed = 0;
    float used = 0;
    for (std::size_t m = 0; m < shares.size(); ++m) {
        const T point = law.points.points()[m];
        const float odds =
            std::exp(-law.prior.exponent * power(point)) * float(shares.size()) / law.prior.total;
        const bool counts = law.points.index_of(point) == int(m) && odds > 0.02F;
        listed += float(counts);
        used += float(counts && shares[m] > stray * std::min(odds, 1.0F) + chance);
    }
    return used / listed;
}

/// Whether errors follow the neighbouring symbols one way on I and the other on Q, which no linear
/// channel can cause.
template <class T>
bool fit_test<T>::staggered(view<T> y, view<T> decisions) const {
    constexpr float telling_share = 0.04F;
    T before{};
    T after{};
    float error_power = 1e-20F;
    const int count = y.size() - 2;
    for (int k = 1; k <= count; ++k) {
        const T error = y[k] - decisions[k];
        before += error * decisions[k - 1];
        after += error * decisions[k + 1];
        error_power += power(error);
    }
    return (power(before) + power(after)) / error_power > telling_share * float(count) + 10;
}

template <class T>
finding fit_test<T>::examine(const output_law<T>& law, float evidence) {
    const view<T> y = d_outputs.all().first(d_count);
    buffer<T> nearest(d_count);
    d_setup.judge.decide(law.points, y, d_count, nearest.all(), {});
    const view<T> decisions = nearest.all();
    const std::vector<float> shares = point_shares(y, decisions, law.noise);
    // Many outliers may be impulses, which scatter, or points that the constellation lacks.
    const bool few_outliers =
        std::accumulate(shares.begin(), shares.end(), 0.0F) > least_inlier_share;
    evidence = few_outliers ? evidence : std::min(evidence, blurred_evidence);
    // Once there is a lock, the data may be what it likes.
    if (d_found != finding::fits) {
        if (holds_symbols(decisions) ||
            colour_evidence(d_setup.ops, y) > evidence / 2 + usual_colour + 12 / float(d_count)) {
            return finding::oversampled;
        }
        if (repeats(d_setup.ops, y.first(std::min(d_count, fewest_to_drop)), longest_period,
                    repeating_share(evidence, dimensions<T>, std::min(d_count, fewest_to_drop)))) {
            return finding::repeating;
        }
        const float used = used_share(law, shares);
        if (used <= least_used_share || (used <= most_of_a_ring && spins(d_setup.ops, y)) ||
            drifts(law.points, decisions)) {
            return d_count < 2 * int(shares.size()) ? finding::undecided : finding::few_points;
        }
    }
    if (d_found != finding::fits && too_noisy(law)) {
        return d_count == d_outputs.size() ? finding::weak : finding::undecided;
    }
    if (law.separated() && evidence > clear_evidence) {
        return finding::fits;
    }
    if (d_count < 2 * block_symbols) {
        return finding::undecided;
    }
    if (d_setup.symbols.fills_plane() && staggered(y, decisions)) {
        return finding::staggered;
    }
    return compare_shapes(law, shares, evidence);
}

template <class T>
finding fit_test<T>::compare_shapes(const output_law<T>& law, const std::vector<float>& shares,
                                    float evidence) {
    const view<T> y = d_outputs.all().first(d_count);
    const bool accepted = d_found == finding::fits;
    const bool full = d_count == d_outputs.size();
    auto [misfit, deviation] = divergence_from(law, shares, y);
    // Outputs that failed still count against later ones, until the noise has clearly fallen.
    const bool failed = d_past_noise > 0 && law.noise > d_past_noise / 2;
    misfit = failed ? std::max(misfit, (misfit + d_past_misfit) / 2) : misfit;
    float tolerance = tolerance_at(evidence) * (accepted ? 2 : 1);
    bool has_tails = true;
    // Where the points run together, a denser constellation fits their blur nearly as well.
    if (!accepted && law.prior.exponent == 0 &&
        law.noise * blurred_spacing > power(law.points.spacing()) * half_dimensions<T>) {
        const tail_counts tails = count_tails(law, shares, y);
        // Until the buffer is full, heavy tails may only mean that the fit made light of the noise.
        const float weight = std::min(tails.seen / (tails.expected + 1), full ? no_limit : 1);
        tolerance = std::min(tolerance, blurred_tolerance * half_dimensions<T> * weight * weight);
        has_tails =
            tails.expected >
            fewest_in_tails * float(std::min(law.points.label_bits() * 2 / dimensions<T>, 4));
    }
    if (misfit + accepting_deviations * deviation < tolerance &&
        (full || (has_tails && (!failed || 2 * d_count > d_outputs.size())))) {
        return finding::fits;
    }
    if (misfit - refusing_deviations * deviation < tolerance_at(evidence) * (accepted ? 2 : 1) &&
        (accepted || !full)) {
        return finding::undecided;
    }
    d_past_misfit = misfit;
    d_past_noise = law.noise;
    // With one axis sampled at its peaks, the other alone follows its neighbour.
    T lagged{};
    for (int k = 1; k < d_count; ++k) {
        lagged += y[k] * y[k - 1] / float(d_count);
    }
    return d_setup.symbols.fills_plane() && power(lagged) > 0.005F + 10 / float(d_count)
               ? finding::staggered
               : finding::misfit;
}

template class fit_test<float>;
template class fit_test<cfloat>;

} // namespace gr::correntropy::dsp
