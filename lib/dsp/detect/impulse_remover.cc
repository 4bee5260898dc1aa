// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detect/impulse_remover.h"

#include "dsp/core/level.h"

#include <cstdlib>

namespace gr::correntropy::dsp {
namespace {

// The misfit that one quiet output in 1,000 exceeds.
template <class T>
constexpr float loud = is_complex<T> ? 1.45F : 1.9F;
constexpr float far_beyond_loud = 0.6F;
// The misfit that an explanation must remove: to be taken, to end the search, and to be beyond
// doubt.
constexpr float least_gain = 0.3F;
constexpr float ample_gain = 5;
constexpr float clear_gain = 6;
// Its lead over the next best symbols: to be beyond doubt, and to be fully trusted.
constexpr float clear_margin = 1;
constexpr float sure_margin = 3;
// A removed sample is clearly an impulse at this many times the signal's power, and may be noise
// below this, in the misfit's units.
constexpr float clear_power = 4;
constexpr float noise_like = 3;
// The reliability of a repair that leaves something over, and of an outlier's neighbours.
constexpr float unquiet_confidence = 0.7F;
constexpr float neighbour_confidence = 0.4F;

// Until a link has shown this many clear impulses lately, only clear ones are taken out: on a
// link without any, a loud stretch is some other fault, and "repairing" it would add errors.
constexpr float enough_evidence = 2;
constexpr float ample_evidence = 8;
constexpr double evidence_memory = 3200; // symbols
constexpr int blocks_between_rankings = 6;

// The variance of an output with no reliability, in squared spacings.
constexpr float doubt_variance = 0.5F;
// Noise takes no output further past the outer points than this many standard deviations.
constexpr float noise_reach = 5;

constexpr int searched = block_symbols + 16; // outputs that have neighbours on their right
constexpr int settled = block_symbols + 8;   // impulses before this are not looked at again
constexpr int reach = 3;                     // symbols within which impulses disturb each other
constexpr int block_budget = 400'000;        // trial values, which bounds a block's work

template <class T>
bool convincing(const hit_group<T>& trial) {
    const hit<T>& first = trial.members[0];
    return trial.quiet && ((trial.gain > clear_gain && trial.margin > clear_margin) ||
                           (first.blanked && power(first.removed) > clear_power));
}

} // namespace

template <class T>
impulse_remover<T>::impulse_remover(const link_setup<T>& setup)
    : d_ops(setup.ops), d_judge(setup.judge), d_symbols(setup.symbols), d_layout(setup.layout),
      d_fitter(setup), d_most_known(d_fitter.largest_group(4096)),
      d_most_guessed(std::clamp(d_fitter.largest_group(256), std::min(d_most_known, 2), 3)),
      d_misfits(block_outputs), d_decisions(block_outputs) {
    d_hits.reserve(std::size_t(block_outputs + 2 * d_layout.columns) * d_layout.rows);
}

template <class T>
void impulse_remover<T>::restart() {
    d_hits.clear();
    d_until_ranking = 0;
}

template <class T>
bool impulse_remover<T>::impulsive() const {
    return d_evidence >= ample_evidence;
}

template <class T>
detection impulse_remover<T>::detect(symbol_block<T>& block, const link_model<T>& model,
                                     bool holds_symbols) {
    for (const limited_sample<T>& sample : block.limited) {
        d_hits.push_back({sample.row, sample.at, sample.removed, true, sample.erased});
    }
    // Given enough impulses to "repair", removal could make symbols out of anything.
    const int impulses = clean(block, model.taps.all(), holds_symbols && !swamped());
    return {impulses, d_active};
}

template <class T>
void impulse_remover<T>::emit(symbol_block<T>& block, bool linear, float* reliability,
                              float* variance) {
    rate(reliability);
    std::fill_n(variance, block_symbols, block.noise);
    if (d_active) {
        const float spacing = power(d_symbols.points.spacing());
        for (int k = 0; k < block_symbols; ++k) {
            variance[k] += doubt_variance * spacing * power(1 - reliability[k]);
        }
        for (const hit<T>& one : d_hits) {
            add_variance(block, one, linear, variance);
        }
    }
    if (linear) {
        restore(block);
    } else {
        restore_unsolved(block);
        const float limit =
            d_symbols.points.peak() +
            std::max(d_symbols.points.spacing() / 2, noise_reach * std::sqrt(block.noise));
        limit_magnitudes(d_ops, block.y(), block_symbols, limit, [&](int k) {
            reliability[k] = 0;
            variance[k] = no_limit;
        });
    }
    advance();
}

/// Adds what is not known of a hit sample, through the taps, to the outputs' variance.
template <class T>
void impulse_remover<T>::add_variance(const symbol_block<T>& block, const hit<T>& one, bool linear,
                                      float* variance) const {
    const auto& shape = d_fitter.response_to(one);
    const int first = d_fitter.first_output(one);
    const float removed = power(one.removed);
    // The rows have unit power. On a quiet link, a sample that was only large is not in doubt.
    const float left = 1 + power(block.rows[one.row][d_layout.past + one.at]);
    const float unsolved = one.erased || impulsive() ? left : std::min(removed, left);
    const float unknown = linear ? removed + float(one.erased) : one.solved ? 0 : unsolved;
    const auto add = [&](int n, float more) {
        if (const int k = first + shape.strongest[n]; k >= 0 && k < block_symbols) {
            variance[k] = std::min(variance[k] + more, no_limit);
        }
    };
    for (int n = 0; unknown > 0 && n < d_fitter.strong_count(); ++n) {
        add(n, unknown * power(shape.values[shape.strongest[n]]));
    }
    if (!linear) {
        // A rebuilt symbol is known only through its neighbours.
        add(0, one.solved ? block.noise / (shape.spread + 1e-20F) : removed * power(shape.peak));
    }
}

template <class T>
void impulse_remover<T>::update_misfits(const symbol_block<T>& block, int first, int last) {
    first = std::max(first, 0) / max_lanes * max_lanes;
    d_trials.misfit(d_symbols.points, block.y() + first, std::min(last, block_outputs) - first,
                    d_sharpness, d_misfits.all() + first);
}

/// The known or a new impulse on `row` whose strongest effect is on `output`.
template <class T>
hit<T> impulse_remover<T>::hit_under(int row, int output) const {
    hit<T> fresh{row};
    fresh.at = output - d_fitter.anchor(fresh);
    const auto known = std::find_if(d_hits.begin(), d_hits.end(),
                                    [&fresh](const hit<T>& one) { return one.same_sample(fresh); });
    return known == d_hits.end() ? fresh : *known;
}

/// `one` and its nearest known neighbours.
template <class T>
auto impulse_remover<T>::around(const hit<T>& one, int most) const -> group {
    group near{{one}, 1};
    const int centre = d_fitter.anchor(one);
    const auto distance = [&](const hit<T>& other) {
        return std::abs(d_fitter.anchor(other) - centre);
    };
    for (const hit<T>& other : d_hits) {
        if (distance(other) > reach || d_fitter.anchor(other) < 0 || other.same_sample(one)) {
            continue;
        }
        if (near.size < most) {
            near.members[near.size++] = other;
        } else if (most > 1) {
            hit<T>& farthest = *std::max_element(
                near.members.begin() + 1, near.members.begin() + most,
                [&](const hit<T>& a, const hit<T>& b) { return distance(a) < distance(b); });
            farthest = distance(other) < distance(farthest) ? other : farthest;
        }
    }
    return near;
}

/// Whether, after `change`, what is removed could be plain noise.
template <class T>
bool impulse_remover<T>::negligible(const hit<T>& one, T change) const {
    return !one.erased &&
           power((one.removed + change) * d_fitter.response_to(one).peak) * d_sharpness <
               noise_like;
}

/// Whether a whole side of `centre` is loud, as at the edge of a burst.
template <class T>
bool impulse_remover<T>::crowded(int centre) const {
    constexpr int width = 12;
    const auto all_loud = [this](int first) {
        first = std::clamp(first, 0, block_outputs - width);
        return d_ops.count_below(misfits() + first, width, loud<T>) < 2;
    };
    return all_loud(centre + reach) || all_loud(centre - reach - width + 1);
}

template <class T>
void impulse_remover<T>::apply(symbol_block<T>& block, const group& chosen) {
    const hit<T>& lead = chosen.members[0];
    d_evidence += float(convincing(chosen) && !lead.erased && !lead.solved);
    int first = block_outputs;
    int last = 0;
    for (int i = 0; i < chosen.size; ++i) {
        const hit<T>& member = chosen.members[i];
        const auto known = std::find_if(d_hits.begin(), d_hits.end(), [&member](const hit<T>& one) {
            return one.same_sample(member);
        });
        hit<T>& one = known == d_hits.end() ? d_hits.emplace_back(member) : *known;
        d_fitter.subtract(block, one, chosen.change[i]);
        one.solved = true;
        one.confidence =
            std::min(chosen.margin / sure_margin, chosen.quiet ? 1 : unquiet_confidence);
        first = std::min(first, d_fitter.first_output(one));
        last = std::max(last, d_fitter.first_output(one) + d_layout.columns);
    }
    update_misfits(block, first, last);
}

template <class T>
void impulse_remover<T>::solve_blanked(symbol_block<T>& block) {
    for (std::size_t n = 0; n < d_hits.size() && d_budget > 0; ++n) {
        const hit<T>& one = d_hits[n];
        if (one.solved || d_fitter.anchor(one) < 0 || d_fitter.anchor(one) >= searched + reach) {
            continue;
        }
        group trial = around(one, d_most_known);
        d_budget -= d_fitter.fit(block, misfits(), trial);
        const bool believed = d_evidence >= enough_evidence || one.erased || convincing(trial) ||
                              (trial.quiet && negligible(one, trial.change[0]));
        if (trial.gain > -1 && believed) {
            apply(block, trial);
        }
    }
}

/// The change that best explains the loud output at `centre`.
template <class T>
auto impulse_remover<T>::best_near(const symbol_block<T>& block, int centre) -> group {
    group best;
    // Tries an impulse under `output` on each row: with its neighbours, or added to `others`.
    const auto try_under = [&](int output, const group* others) {
        // One loud output may be a small impulse, or the side of a large one next to it.
        const bool done =
            best.quiet && best.gain > (std::abs(output - centre) < 2 ? ample_gain : least_gain);
        for (int row = 0; !done && row < d_layout.rows && d_budget > 0 && output >= 0; ++row) {
            const hit<T> one = hit_under(row, output);
            if (one.at < -d_layout.past || one.at >= block_outputs + d_layout.future ||
                (others != nullptr && others->has(one))) {
                continue;
            }
            group trial = others != nullptr ? others->with(one) : around(one, d_most_guessed);
            d_budget -= d_fitter.fit(block, misfits(), trial);
            if (trial.gain > best.gain && (others == nullptr || trial.quiet)) {
                best = trial;
            }
        }
    };
    for (const int shift : {0, 1, -1, 2, -2, 3, -3}) {
        try_under(centre + shift, nullptr);
    }
    // Two impulses side by side each spoil the other's fit, so neither shows alone.
    if (!best.quiet && best.size > 0 && best.size < d_most_guessed) {
        const group single = best;
        for (const int shift : {1, -1, 2, -2}) {
            try_under(d_fitter.anchor(single.members[0]) + shift, &single);
        }
    }
    return best;
}

template <class T>
void impulse_remover<T>::explain_loud(symbol_block<T>& block) {
    constexpr int most_tries = 5; // in one place
    for (int k = 0, tries = 0; d_budget > 0 && !swamped();) {
        const int next = k + d_ops.find_above(misfits() + k, searched - k, loud<T>);
        if (next >= searched) {
            break;
        }
        tries = next > k + reach ? 1 : tries + 1;
        const float* const first = (misfits() + next).first(reach + 1).re();
        const int centre = next + int(std::max_element(first, first + reach + 1) - first);
        // Only a link full of impulses explains a crowded stretch.
        const bool hopeless = tries > most_tries || (!impulsive() && crowded(centre));
        const group best = hopeless ? group() : best_near(block, centre);
        if (best.gain > least_gain && (d_evidence >= enough_evidence || convincing(best))) {
            apply(block, best);
            k = std::max(next - reach, k);
        } else {
            k = centre + 2;
            tries = 0;
        }
    }
}

/// Refits the amplitude on every strong tap, so that no output is left exactly on its symbol.
/// Returns false, and puts the sample back, if it turns out not to be an impulse.
template <class T>
bool impulse_remover<T>::finish(symbol_block<T>& block, hit<T>& one) const {
    if (!one.solved) {
        return true;
    }
    const auto& shape = d_fitter.response_to(one);
    const int first = d_fitter.first_output(one);
    T pull{};
    float energy = 1e-20F;
    for (int n = 0; n < d_fitter.strong_count(); ++n) {
        const int k = first + shape.strongest[n];
        if (k >= 0 && k < block_outputs) {
            const T tap = shape.values[shape.strongest[n]] * float(d_misfits[k] < loud<T>);
            pull += (block.y()[k] - d_decisions[k]) * conjugate(tap);
            energy += power(tap);
        }
    }
    const T change = pull * conjugate(block.turn()[first]) / std::max(energy, power(shape.peak));
    const bool spurious = negligible(one, change);
    d_fitter.subtract(block, one, spurious ? -one.removed : change);
    one.confidence = spurious ? 1 : one.confidence;
    return !spurious;
}

template <class T>
int impulse_remover<T>::clean(symbol_block<T>& block, view<T> taps, bool search) {
    d_evidence *= 1 - gain_for(evidence_memory);
    d_until_ranking = std::max(d_until_ranking - 1, 0);
    d_sharpness = 1 / (4 * block.noise);
    update_misfits(block, 0, block_outputs);
    d_active = !d_hits.empty() || d_ops.find_above(misfits(), searched, loud<T>) < searched;
    if (!d_active) {
        return 0;
    }
    d_fitter.prepare(block, taps, d_until_ranking == 0);
    d_until_ranking = d_until_ranking == 0 ? blocks_between_rankings : d_until_ranking;
    if (search && d_fitter.can_rebuild()) {
        d_budget = block_budget;
        solve_blanked(block);
        explain_loud(block);
    }
    if (d_hits.empty()) {
        return 0;
    }
    d_judge.decide(d_symbols.points, block.y(), block_outputs, d_decisions.all(), {});
    int found = 0;
    for (hit<T>& one : d_hits) {
        if (!one.final && d_fitter.anchor(one) < settled) {
            one.final = true;
            found += int(finish(block, one) && !one.erased);
            // Where nothing can be rebuilt, size alone has to do.
            d_evidence +=
                float(search && !d_fitter.can_rebuild() && power(one.removed) > clear_power);
        }
    }
    return found;
}

template <class T>
void impulse_remover<T>::rate(float* reliability) const {
    std::fill_n(reliability, block_symbols, 1.0F);
    if (!d_active) {
        return;
    }
    const auto lower = [reliability](int k, float to) {
        if (k >= 0 && k < block_symbols) {
            reliability[k] = std::min(reliability[k], to);
        }
    };
    // An error of the size of the signal in one sample endangers the outputs under these taps.
    const float dangerous = power(d_symbols.points.spacing() / 3);
    for (const hit<T>& one : d_hits) {
        lower(d_fitter.anchor(one), one.confidence);
        const auto& shape = d_fitter.response_to(one);
        for (int n = 1; !one.solved && n < d_fitter.strong_count(); ++n) {
            if (power(shape.values[shape.strongest[n]]) > dangerous) {
                lower(d_fitter.first_output(one) + shape.strongest[n], 0);
            }
        }
    }
    // Outputs that stay far from every point, against both the noise and the spacing.
    const float far =
        std::max(loud<T> + far_beyond_loud, std::log2(1 + d_sharpness * dangerous / 2));
    const float beside = d_fitter.can_rebuild() ? neighbour_confidence : 1;
    for (int k = 0; (k += d_ops.find_above(misfits() + k, settled - k, far)) < settled; ++k) {
        lower(k, 0);
        lower(k - 1, beside);
        lower(k + 1, beside);
    }
}

template <class T>
void impulse_remover<T>::restore(symbol_block<T>& block) const {
    for (const hit<T>& one : d_hits) {
        d_fitter.add_to_outputs(block, one, one.removed);
    }
}

template <class T>
void impulse_remover<T>::restore_unsolved(symbol_block<T>& block) const {
    for (const hit<T>& one : d_hits) {
        const int k = d_fitter.anchor(one);
        if (!one.solved && k >= 0 && k < block_symbols) {
            const auto& shape = d_fitter.response_to(one);
            block.y().set(k, block.y()[k] + one.removed * block.turn()[d_fitter.first_output(one)] *
                                                shape.values[shape.strongest[0]]);
        }
    }
}

template <class T>
bool impulse_remover<T>::mid_event() const {
    return std::any_of(d_hits.begin(), d_hits.end(), [this](const hit<T>& one) {
        return d_fitter.anchor(one) > -8 && d_fitter.anchor(one) < 4;
    });
}

template <class T>
void impulse_remover<T>::advance() {
    for (hit<T>& one : d_hits) {
        one.at -= block_symbols;
    }
    const auto gone = [this](const hit<T>& one) { return one.at < -d_layout.past; };
    d_hits.erase(std::remove_if(d_hits.begin(), d_hits.end(), gone), d_hits.end());
}

template class impulse_remover<float>;
template class impulse_remover<cfloat>;

} // namespace gr::correntropy::dsp
