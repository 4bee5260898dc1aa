// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/rules/filter/filter_kernel.h"

#include "dsp/core/checks.h"
#include "dsp/rules/declare/rule_definition.h"

namespace gr::correntropy::dsp {
namespace {

constexpr int least_frame = 512;
/// A sequence this many times longer than the filter can train it from nothing.
constexpr int self_sufficient_training = 4;
/// Taps have diverged if one output is this much larger than its whole window...
constexpr double absurd_gain = 1e4;
/// ...or if their energy, and most of a frame's output over its target, exceed this.
constexpr float runaway_power = 1e3F;

template <class T>
frame<T> new_frame(const filter_settings<T>& settings) {
    frame<T> data(settings.points ? &*settings.points : nullptr, settings.forward_taps(),
                  settings.feedback_taps, settings.stride(),
                  round_up(least_frame, settings.update_every));
    data.references = settings.references;
    data.remember(0);
    return data;
}

} // namespace

template <class T>
filter_kernel<T>::filter_kernel(const filter_settings<T>& settings, const correntropy::rule& chosen)
    : d_settings(settings.checked()), d_given_rule(chosen), d_rule(d_settings.complete(chosen)),
      d_frame(new_frame(d_settings)), d_fixed_filter(fixed_filter_on(d_frame)),
      d_guard(new_guard()), d_training(d_settings.training), d_meter(points()) {
    reset();
}

template <class T>
void filter_kernel<T>::reset() {
    d_running = nullptr;
    d_adapter.reset();
    d_frame = new_frame(d_settings);
    set_first_taps(d_frame.weights.all());
    set_rule(d_given_rule);
    d_guard = new_guard();
    d_fade = fade_watch();
    d_training.clear();
    d_meter = quality_meter<T>(points());
    d_frame_start = 0;
    d_samples_read = 0;
    d_next_symbol = 0;
    d_streaming = false;
    d_restarts = 0;
}

template <class T>
void filter_kernel<T>::set_rule(const correntropy::rule& chosen) {
    const correntropy::rule completed = d_settings.complete(chosen);
    if (!d_adapter || !(completed == d_rule)) {
        hand_over(nullptr);
        d_adapter = make_adapter(completed, d_frame, d_settings.update_every);
        const bool needs_trainer = chosen.blind() && d_training.length() > 0;
        d_trainer = needs_trainer ? make_adapter(d_settings.trainer(), d_frame, 1) : nullptr;
    }
    d_given_rule = chosen;
    d_rule = completed;
}

template <class T>
void filter_kernel<T>::start_training(std::int64_t samples_ahead) {
    d_training.add_start(d_frame_start + (d_samples_read + samples_ahead) / d_frame.sps + delay());
}

template <class T>
std::size_t filter_kernel<T>::process(const T* input, const T* desired, std::size_t count,
                                      T* output, T* error) {
    std::size_t made = 0;
    for (std::size_t taken = 0; taken < count;) {
        const int room = d_frame.symbols * d_frame.sps - d_samples_read;
        const int samples = int(std::min<std::size_t>(count - taken, room));
        read(input + taken, desired != nullptr ? desired + made : nullptr, samples);
        taken += samples;
        d_streaming = true;

        const int first = d_next_symbol;
        const int end = d_samples_read / d_frame.sps;
        while (d_next_symbol < end) {
            run_segment(end);
        }
        const view<T> y = d_frame.output.at(first);
        const view<T> d = d_frame.desired.at(first);
        d_ops.join(y, end - first, 1, 0, output + made);
        if (error != nullptr) {
            d_ops.join_difference(d, y, end - first, error + made);
        }
        d_meter.add(y, d, end - first);
        made += end - first;
        if (end == d_frame.symbols) {
            end_frame();
        }
    }
    return made;
}

template <class T>
std::size_t filter_kernel<T>::peek(const T* input, int count, T* output) const {
    const int forward = d_frame.forward_taps;
    const int back = d_frame.feedback_taps;
    const int unfinished = d_samples_read % d_frame.sps;
    const int symbols = delay() + (unfinished + count > 0 ? 1 : 0);
    frame<T> rest(points(), forward, back, d_frame.sps, delay() + 1);
    rest.remember(0);
    rest.input.at(-forward).copy_from(d_frame.input.at(d_samples_read - unfinished - forward),
                                      forward + unfinished);
    for (int i = 0; i < count; ++i) {
        rest.input.at(unfinished).set(i, usable(input[i]) ? input[i] : T{});
    }
    rest.decisions.at(-back).copy_from(d_frame.decisions.at(d_next_symbol - back), back);
    rest.feedback = d_frame.feedback;
    rest.weights = present_weights();

    fixed_filter_on(rest)({0, symbols, false});
    d_ops.join(rest.output.at(0), symbols, 1, 0, output);
    std::replace_if(
        output, output + symbols, [](T y) { return !std::isfinite(power(wide<T>(y))); }, T{});
    return symbols;
}

template <class T>
void filter_kernel<T>::end_stream() {
    const int sps = d_frame.sps;
    const std::vector<T> silence(round_up(d_frame.taps() * sps + d_samples_read, sps) -
                                 d_samples_read);
    const quality_meter<T> meter = d_meter;
    const bool frozen = std::exchange(d_frozen, true);
    process(silence.data(), nullptr, silence.size(), std::vector<T>(silence.size()).data(),
            nullptr);
    d_training.clear();
    d_frozen = frozen;
    d_meter = meter;
    d_streaming = false;
}

template <class T>
void filter_kernel<T>::read(const T* input, const T* desired, int count) {
    // A window ends on the last reference, so the others come before the symbol's own place.
    const int first = d_samples_read - (d_frame.references - 1);
    d_guard.read_input(input, count, d_frame.input.at(first), d_frame_start * d_frame.sps + first);
    if (desired != nullptr) {
        d_guard.read_desired(desired, count / d_frame.references, d_frame.desired.at(d_next_symbol),
                             d_frame_start + d_next_symbol);
    }
    d_samples_read += count;
}

/// Runs as many symbols before `limit` as can be treated alike.
template <class T>
void filter_kernel<T>::run_segment(int limit) {
    const std::int64_t position = d_frame_start + d_next_symbol;
    adapter<T>* const trainer = d_trainer ? d_trainer.get() : d_adapter.get();
    // What was learned on an earlier burst, or on the noise since, would only slow this one.
    // Decisions made before the first sequence may all be rotated, however short it is.
    const bool afresh = !d_training.ever_started() ||
                        d_training.length() >= self_sufficient_training * d_frame.taps();
    if (d_training.advance(position) && afresh && !d_frozen) {
        hand_over(nullptr);
        trainer->forget();
    }

    std::int64_t until = d_frame_start + limit;
    const bool training = d_training.covers(position, until);
    const bool untrained = adapts_untrained(position, until);
    const bool lacks_input = d_guard.erased_input.covers(position, until);
    const bool lacks_desired = d_guard.erased_desired.covers(position, until);
    const bool adapting = (training || untrained) && !d_frozen && !lacks_input && !lacks_desired;
    segment run{d_next_symbol, int(until - d_frame_start), training || points() == nullptr};
    if (training) {
        d_frame.desired.at(run.begin).copy_from(d_training.symbols_from(position),
                                                run.end - run.begin);
    }

    if (adapting) {
        hand_over(training ? trainer : d_adapter.get());
        d_running->adapt(run);
    } else if (d_adapter->filters_at_rest()) {
        hand_over(d_adapter.get());
        const rest_cause input_cause = lacks_input ? rest_cause::erased_input : rest_cause::gap;
        d_running->rest(run, d_frozen || lacks_desired ? rest_cause::no_target : input_cause);
    } else {
        hand_over(nullptr);
        d_fixed_filter(run);
    }

    const int diverged = first_diverged(run);
    if (diverged < run.end) {
        d_next_symbol = run.end;
        restart(diverged);
        run.end = diverged + 1;
        d_fixed_filter({diverged, run.end, run.supervised});
    }
    if (lacks_desired) {
        d_frame.desired.at(run.begin).copy_from(d_frame.output.at(run.begin), run.end - run.begin);
    }
    d_next_symbol = run.end;
}

/// Whether the rule runs at `position` without training. Lowers `until` to where that changes.
template <class T>
bool filter_kernel<T>::adapts_untrained(std::int64_t position, std::int64_t& until) {
    const bool in_gap = d_guard.gaps.covers(position, until);
    const bool decision_directed = points() != nullptr && !d_rule.blind();
    if (decision_directed && position < d_guard.first_full_window()) {
        until = std::min(until, d_guard.first_full_window());
        return false;
    }
    if (d_training.length() > 0 && !d_settings.adapt_after_training) {
        return false;
    }
    return !in_gap;
}

template <class T>
void filter_kernel<T>::hand_over(adapter<T>* next) {
    if (d_running != nullptr && d_running != next) {
        d_running->pause(d_next_symbol);
    }
    d_running = next;
}

template <class T>
void filter_kernel<T>::end_frame() {
    if (taps_may_move() && taps_ran_away()) {
        restart(d_frame.symbols);
    }
    if (points() == nullptr && d_rule.definition().scales_with_input) {
        follow_fades();
    }
    if (d_running != nullptr) {
        d_running->end_frame();
    }
    const float energy = d_ops.energy(d_frame.window(d_frame.symbols - 1), d_frame.forward_taps);
    d_frame.recent_energy = std::max(d_frame.recent_energy / 2, energy);
    d_frame.input.slide();
    if (d_frame.feedback_taps > 0) {
        d_frame.decisions.slide();
    }
    d_frame_start += d_frame.symbols;
    d_samples_read = 0;
    d_next_symbol = 0;
}

template <class T>
void filter_kernel<T>::follow_fades() {
    const int symbols = d_frame.symbols;
    const int samples = symbols * d_frame.references;
    const view<T> desired = d_frame.desired.at(0);
    const view<T> output = d_frame.output.at(0);
    const view<T> input = d_frame.input.at(1 - d_frame.references);
    if (d_frame_start == 0) {
        const int opening = fade_watch::opening_samples * d_frame.references;
        d_fade = fade_watch(d_ops.energy(input, opening) / float(opening));
    }
    d_fade.add(symbols, {d_ops.energy(input, samples) / float(samples),
                         d_ops.energy(desired, symbols) / float(symbols),
                         d_ops.energy(output, symbols) / float(symbols),
                         d_ops.energy_of_difference(desired, output, symbols) / float(symbols)});
    if (d_fade.began_in_pause() && taps_may_move()) {
        start_afresh(symbols);
    }
    const auto window = float(d_frame.taps());
    d_frame.faded_energy =
        window * d_fade.floor(d_ops.energy(d_frame.weights.all(), d_frame.taps()));
    d_frame.peak_energy = window * d_fade.peak();
}

/// The first output that the input's size can't explain, or the segment's end.
template <class T>
int filter_kernel<T>::first_diverged(segment run) const {
    const view<T> y = d_frame.output.at(0);
    const float large = power(points() != nullptr ? 1e6F * points()->peak() : largest_sample);
    // Half the limit, so that the vector test's rounding can't hide what the scalar one finds.
    const int count = run.end - run.begin;
    if (d_ops.count_within(y + run.begin, count, large / 2) == count) {
        return run.end;
    }
    for (int k = run.begin; k < run.end; ++k) {
        const double size = power(wide<T>(y[k]));
        if (!std::isfinite(size) ||
            (taps_may_move() && size > large &&
             size > power(absurd_gain) * d_ops.energy(d_frame.window(k), d_frame.forward_taps))) {
            return k;
        }
    }
    return run.end;
}

/// Kernel rules never overflow: too large a step throws the taps out of the kernel's reach.
template <class T>
bool filter_kernel<T>::taps_ran_away() const {
    if (d_ops.energy(d_frame.weights.all(), d_frame.taps()) <= runaway_power) {
        return false;
    }
    const int count = d_frame.symbols;
    const float target = points() != nullptr
                             ? points()->power()
                             : d_ops.energy(d_frame.desired.at(0), count) / float(count);
    return target > 0 &&
           count - d_ops.count_within(d_frame.output.at(0), count, runaway_power * target) >
               count / 2;
}

template <class T>
void filter_kernel<T>::restart(int symbol) {
    start_afresh(symbol);
    ++d_restarts;
}

template <class T>
void filter_kernel<T>::start_afresh(int symbol) {
    hand_over(nullptr);
    d_adapter->forget();
    if (d_trainer) {
        d_trainer->forget();
    }
    if (d_frame.feedback) {
        d_frame.feedback->forget();
        d_frame.decisions.at(symbol - d_frame.feedback_taps).clear(d_frame.feedback_taps);
    }
    d_frame.weights.clear();
    set_first_taps(d_frame.weights.all());
}

template <class T>
void filter_kernel<T>::set_first_taps(span<T> weights) const {
    weights.clear(d_frame.taps());
    if (points() != nullptr) {
        weights.set(d_frame.forward_taps - 1 - delay() * d_frame.sps, T(1));
    }
}

template <class T>
buffer<T> filter_kernel<T>::present_weights() const {
    buffer<T> weights = d_frame.weights;
    if (d_running != nullptr) {
        d_running->catch_up(weights.all(), d_next_symbol);
    }
    // Taps that have just overflowed are replaced at the next symbol.
    for (int i = 0; i < d_frame.taps(); ++i) {
        if (!std::isfinite(power(wide<T>(weights[i])))) {
            set_first_taps(weights.all());
        }
    }
    return weights;
}

template <class T>
std::vector<T> filter_kernel<T>::section(int first, int count) const {
    const buffer<T> weights = present_weights();
    std::vector<T> taps(count);
    for (int i = 0; i < count; ++i) {
        taps[i] = weights[place_in_section(first, count, i)];
    }
    return taps;
}

/// Users count taps from the newest sample's, and one reference's after another's.
template <class T>
int filter_kernel<T>::place_in_section(int first, int count, int index) const {
    const int length = count / d_frame.references;
    return d_frame.references > 1 ? d_frame.place_of(index / length, index % length)
                                  : first + count - 1 - index;
}

template <class T>
void filter_kernel<T>::set_section(int first, const std::vector<T>& taps) {
    hand_over(nullptr);
    // An overflow that no output has shown yet would cost the new taps at the next symbol.
    if (!std::isfinite(d_ops.energy(d_frame.weights.all(), d_frame.taps()))) {
        restart(d_next_symbol);
    }
    const int count = int(taps.size());
    for (int i = 0; i < count; ++i) {
        d_frame.weights.set(place_in_section(first, count, i), taps[i]);
    }
    d_adapter->taps_were_set();
}

template <class T>
void filter_kernel<T>::set_taps(const std::vector<T>& taps) {
    check_taps("taps", taps, d_frame.forward_taps);
    set_section(0, taps);
}

template <class T>
void filter_kernel<T>::set_feedback(const std::vector<T>& taps) {
    check_taps("taps", taps, d_frame.feedback_taps);
    set_section(d_frame.forward_taps, taps);
}

template class filter_kernel<float>;
template class filter_kernel<cfloat>;

} // namespace gr::correntropy::dsp
