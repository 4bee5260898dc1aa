// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frontend/spark_remover.h"

#include "dsp/frontend/fourier.h"
#include "dsp/frontend/spark_lesson.h"

namespace gr::correntropy::dsp {
namespace {

// Ahead of the decimator, only gaps of up to this many symbols are filled, and only if that costs
// next to nothing. Longer sparks come through it with their shape, and are fitted behind it.
constexpr double harmless_gap = 0.4;
// In cycles a symbol: a signal, wherever in the search it lies.
constexpr double searched_band = 2.4;

} // namespace

template <class T>
spark_remover<T>::spark_remover(baseband& store, double sps, double centre, place where,
                                std::optional<double> threshold)
    : d_store(store), d_sps(sps), d_learns(where != place::far_ahead),
      d_mixed(where == place::behind_mixer),
      d_blanker(threshold, {true, d_learns ? 0 : int(harmless_gap * sps), centre / sps,
                            d_learns ? searched_band / sps : 1}),
      d_gate(sps) {}

template <class T>
void spark_remover<T>::switch_to(bool on) {
    d_on = on;
    if (d_learns) {
        d_store.set_sparks(on ? static_cast<spark_feedback*>(this) : nullptr);
    }
    if (on) {
        d_filler = blanker<T>::delay;
        d_first_blanked = d_blanker.taken();
        d_unblanked = d_taken - d_first_blanked;
        d_gate.restart(d_first_blanked);
    }
}

template <class T>
auto spark_remover<T>::process(const T* in, int count, bool wanted) -> output {
    const bool ending = d_on && !wanted;
    if (d_on != wanted) {
        switch_to(wanted);
    }
    d_taken += count;
    if (!wanted && !ending) {
        return {in, count};
    }
    constexpr int delay = blanker<T>::delay;
    d_output.resize(std::max<std::size_t>(d_output.size(), d_held + count + delay));
    std::copy_n(d_output.begin() + d_held_from, d_held_from > 0 ? d_held : 0, d_output.begin());
    T* const fresh = d_output.data() + d_held;
    const std::int64_t end = d_blanker.taken() + (ending ? 0 : count - delay);
    int made = count;
    if (ending) {
        made = int(d_blanker.flush(fresh));
    } else {
        d_blanker.process(in, count, fresh);
    }
    // Nothing is held while there is filler.
    const int first = std::min(d_filler, made);
    d_filler -= first;
    int last = d_held + made;
    gate_bursts(end - last, last);
    pass_on_scars();
    if (ending) {
        d_held = 0;
        std::copy_n(in, count, d_output.begin() + last);
        last += count;
    } else {
        d_held =
            d_learns ? int(std::clamp<std::int64_t>(end - d_gate.settled(), 0, last - first)) : 0;
        last -= d_held;
    }
    d_held_from = last;
    return {d_output.data() + first, last - first};
}

/// d_output has `count` samples, from `first` on by the blanker's count. The blanker has measured
/// up to a frame more, which wait for the next call.
template <class T>
void spark_remover<T>::gate_bursts(std::int64_t first, int count) {
    std::vector<cell_powers>& cells = d_blanker.cells();
    auto next = cells.begin();
    for (; next != cells.end(); ++next) {
        const std::int64_t room = (first + count - d_gate.position()) / cell_powers::length;
        const auto taken = int(std::clamp<std::int64_t>(room, 0, next->alike));
        d_gate.take(*next, taken, d_verdicts);
        if ((next->alike -= taken) > 0) {
            break;
        }
    }
    cells.erase(cells.begin(), d_on ? next : cells.end());
    for (const auto& [left, blank] : d_verdicts) {
        d_blanker.scars().push_back(left);
        const auto from = d_output.begin() + (std::llround(left.first + 0.5) - first);
        std::fill_n(from, blank ? cell_powers::length : 0, d_blanker.mean());
    }
    d_verdicts.clear();
}

/// Unless they are noise, a scar's errors add up in step within a symbol.
template <class T>
void spark_remover<T>::pass_on_scars() {
    for (const scar& left : d_blanker.scars()) {
        const double pieces = std::ceil(left.length / d_sps);
        const double length = left.length / pieces;
        const auto area = float(left.energy / pieces * (left.is_noise ? 1 : length) / power(d_sps));
        for (int k = 0; k < int(pieces); ++k) {
            d_store.note({time_of(left.first + (k + 0.5) * length), area, left.is_noise});
        }
    }
    d_blanker.scars().clear();
}

template <class T>
void spark_remover<T>::revise() {
    const auto sample_at = [this](double time) { return std::llround(time * d_sps) - d_unblanked; };
    const auto amend = [this](std::int64_t first, view<T> change) {
        for (int k = 0; k < change.size(); ++k) {
            const double time = time_of(double(first + k));
            if (change[k] != T{}) {
                const cfloat turn = d_mixed ? 1 : phasor(-d_store.mixer_at(time).phase_at(time));
                d_store.amend(time, d_sps, turn * change[k]);
            }
        }
    };
    d_blanker.learner().revise(std::max<std::int64_t>(sample_at(d_held_until), d_first_blanked),
                               sample_at(d_store.amendable()), amend);
}

template <class T>
void spark_remover<T>::learn_from(const decided_rest& decided) {
    float noise = 0;
    std::optional<decided_rest> as_stored;
    d_blanker.learner().teach([&](std::int64_t first, view<T> removed) {
        const double start = time_of(double(first));
        if (first < d_first_blanked || start < decided.rest.start) {
            return std::optional<typename shape_learner<T>::lesson>();
        }
        if (!as_stored) {
            noise = noise_floor(powers(decided.rest.samples));
            as_stored = decided;
        }
        as_stored->carrier = d_mixed ? decided.carrier - d_store.mixer_at(start) : decided.carrier;
        return lesson_from(*as_stored, noise, start, d_sps, removed);
    });
    d_blanker.update_shape();
    revise();
}

template class spark_remover<float>;
template class spark_remover<cfloat>;

} // namespace gr::correntropy::dsp
