// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/auto/receiver.h"

namespace gr::correntropy::dsp {
namespace {

// Up to this many symbols after a loss, a like channel is taken to be the same transmission.
constexpr int short_gap = 2048;
// A locked eye below this may be a false minimum, so acquisition keeps an eye out.
constexpr float beyond_doubt = 0.85F;

} // namespace

template <class T>
receiver<T>::receiver(const array_ops<T>& ops, const receiver_settings<T>& settings)
    : d_ops(ops), d_settings(settings), d_delay(delay(settings.layout)),
      d_fit(ops, settings.symbols, settings.layout,
            acquisition<T>::longest_window(settings.symbols)),
      d_acquisition(ops, d_fit, settings.symbols, settings.layout),
      d_trainer(d_fit, settings.symbols, settings.layout, settings.training),
      d_input(ops, settings.layout.sps,
              acquisition<T>::longest_window(settings.symbols) + 3 * settings.layout.span),
      d_tracker(ops, settings.symbols, settings.layout),
      d_monitor(settings.symbols.noise_eye, settings.symbols.impostor_eye),
      d_pass(ops, settings.symbols, settings.layout.sps), d_queue(d_delay), d_held(settings.layout),
      d_block(block_symbols) {
    d_held.scale = 1 / settings.symbols.scale;
    d_held.dc = settings.symbols.centre;
}

template <class T>
int receiver<T>::take(const T* in, int count, T* out, float* reliability, origin* origins) {
    const symbol_index first = oldest();
    const int erased = d_input.append(in, count);
    std::copy_n(d_queue.values(first), count, out);
    std::copy_n(d_queue.origins(first), count, origins);
    if (reliability != nullptr) {
        std::copy_n(d_queue.reliability(first), count, reliability);
    }
    if (room() == block_symbols) {
        next_block();
    }
    return erased;
}

template <class T>
int receiver<T>::peek(const T* in, int count, T* out, float* reliability, origin* origins) {
    const symbol_index first = oldest();
    const symbol_index end = d_input.head() + (count > 0 ? 1 : 0);
    const int padding = d_delay + 2 * block_symbols;
    d_input.pad(in, count, std::numeric_limits<float>::quiet_NaN(), padding);
    if (taps_fixed() && !d_tracking) {
        impose(d_held);
    }
    train(true);
    if (!d_tracking) {
        search();
    }

    const int items = int(end - first);
    std::copy_n(d_queue.values(first), items, out);
    std::copy_n(d_queue.reliability(first), items, reliability);
    std::copy_n(d_queue.origins(first), items, origins);
    // A copy, because it remembers the levels that it measures.
    pass_through<T> pass = d_pass;
    for (symbol_index k = std::max<symbol_index>(first, 0), passed = -1; k < end; ++k) {
        const symbol_index block = k - k % block_symbols;
        if (origins[k - first] == origin::passed) {
            if (std::exchange(passed, block) != block) {
                pass.run(d_input, block, d_settings.remove_impulses, d_block.data());
            }
            out[k - first] = d_block[k - block];
            reliability[k - first] = 0;
        }
    }
    if (d_tracking) {
        // To the tracker, a long run of erased samples would look like a storm of impulses.
        d_input.pad(in, count, d_tracker.current().dc, padding);
        track_to_end(end, out, reliability, origins);
    }
    return items;
}

/// Runs a copy of the tracker up to `end`. The outputs are indexed from oldest().
template <class T>
void receiver<T>::track_to_end(symbol_index end, T* out, float* reliability,
                               origin* origins) const {
    tracker<T> ahead = d_tracker;
    lock_monitor monitor = d_monitor;
    bool in_use = d_in_use;
    const bool plain = taps_fixed() && !monitor.seen_signal();
    std::array<T, block_symbols> values;
    std::array<float, block_symbols> ratings{};
    for (symbol_index next = ahead.position(); next < end; next = ahead.position()) {
        // The last block ends with the stream, so that it is judged on real symbols alone.
        if (next + block_symbols > end) {
            ahead.start(ahead.current(), std::max<symbol_index>(end - block_symbols, 0));
        }
        const symbol_index first = ahead.position();
        const auto block = ahead.step(
            d_input,
            {monitor.least_teaching_eye(), !taps_fixed(), d_settings.remove_impulses && !plain},
            values.data(), ratings.data());
        in_use = in_use || block.eye >= monitor.least_eye();
        monitor.observe(block.eye, block.idle, ahead.position());
        for (symbol_index k = next; in_use && k < std::min(ahead.position(), end); ++k) {
            out[k - oldest()] = values[k - first];
            reliability[k - oldest()] = ratings[k - first];
            origins[k - oldest()] =
                monitor.locked() && !monitor.lost() ? origin::locked : origin::followed;
        }
    }
}

template <class T>
void receiver<T>::inherit(const receiver& earlier) {
    d_held = earlier.best_model();
    d_held.epoch = 0;
    d_has_held = earlier.d_has_held;
    d_trained = earlier.d_trained;
    d_readings = earlier.d_readings;
}

template <class T>
void receiver<T>::next_block() {
    d_queue.release(oldest());
    if (taps_fixed() && !d_tracking) {
        impose(d_held);
    }
    track();
    train();
    if (!d_trainer.busy(d_input.head())) {
        search();
    }
    pass_uncovered();
}

template <class T>
void receiver<T>::follow(const finding<T>& found, symbol_index first, bool from_start) {
    first = std::max({first, oldest(), symbol_index(0)});
    d_queue.mark(first, d_input.head(), origin::passed);
    d_tracker.start(found.fitted, first);
    d_monitor.start(found.eye, found.certain, first);
    d_tracking = true;
    d_followed_blocks = 0;
    d_in_use = from_start;
    d_expected = from_start ? first : d_input.head() - block_symbols;
    d_settled = first;
    if (found.certain) {
        d_good_blocks = 0;
        d_acquisition.restart();
    }
    track();
}

template <class T>
void receiver<T>::impose(const model<T>& given) {
    d_held = given;
    d_has_held = true;
    const float eye = (1 + d_settings.symbols.impostor_eye) / 2;
    follow({given, eye, false}, oldest(), true);
    pass_uncovered();
}

template <class T>
void receiver<T>::track() {
    while (d_tracking && d_tracker.has_input(d_input)) {
        const symbol_index first = d_tracker.position();
        // Fixed taps with no signal in sight are a plain filter.
        const bool plain = taps_fixed() && !d_monitor.seen_signal();
        const auto block = d_tracker.step(
            d_input,
            {d_monitor.least_teaching_eye(), !taps_fixed(), d_settings.remove_impulses && !plain},
            d_queue.values(first), d_queue.reliability(first));
        const bool good = block.eye >= d_monitor.least_eye();
        d_monitor.observe(block.eye, block.idle, d_tracker.position());
        if (!d_monitor.seen_signal() && d_tracker.position() < d_expected) {
            d_monitor.wait();
        }
        if (d_in_use || good) {
            use_outputs(first);
        }
        if (good && !block.idle) {
            record(block);
        }
        if (d_monitor.lost()) {
            lose();
        }
    }
}

/// Lets the tracker's outputs from `first` on out of the queue, in place of the plain input.
template <class T>
void receiver<T>::use_outputs(symbol_index first) {
    const bool locked = d_monitor.locked() && !d_monitor.lost();
    if (!d_in_use) {
        // The signal began in this block or in the one before.
        d_in_use = true;
        d_onset = locked ? std::max(d_onset, first + block_symbols / 2) : d_onset;
        first = std::max({first - block_symbols, d_settled, oldest()});
    }
    d_queue.mark(first, d_tracker.position(), locked ? origin::locked : origin::followed);
}

template <class T>
void receiver<T>::record(const typename tracker<T>::report& block) {
    if (d_monitor.locked() || ++d_followed_blocks > 16) {
        d_last_signal = d_tracker.position();
    }
    if (!d_monitor.locked() && d_readings.ever_locked) {
        return;
    }
    // Plain means at first, then exponential ones.
    const auto blend = [this](double& reading, double value, std::int64_t blocks) {
        reading += (value - reading) / double(std::min(d_good_blocks, blocks));
    };
    ++d_good_blocks;
    const model<T>& now = d_tracker.current();
    blend(d_readings.mer, -10 * std::log10(now.noise), 6);
    blend(d_readings.frequency, now.frequency, 8);
    blend(d_readings.impulse_rate, double(block.impulses) / (block_symbols * d_settings.layout.sps),
          128);
    if (d_monitor.locked()) {
        d_settled = d_monitor.last_good();
        d_held = now;
        d_has_held = d_readings.ever_locked = true;
    }
}

template <class T>
void receiver<T>::lose() {
    d_readings.losses += int(d_monitor.locked());
    const symbol_index last_good = d_monitor.last_good();
    if (d_monitor.seen_signal() && d_monitor.certain()) {
        d_onset = std::max(d_onset, last_good);
        d_acquisition.restart();
    }
    // The signal ended inside the first bad block, so that one keeps the model's output.
    const symbol_index kept = last_good + (d_monitor.seen_signal() ? block_symbols : 0);
    const symbol_index first = std::min(std::max(kept, oldest()), d_tracker.position());
    d_settled = d_monitor.certain() ? first : d_settled;
    if (taps_fixed()) {
        d_queue.mark(first, d_tracker.position(), origin::followed);
        d_monitor.start(d_monitor.usual_eye(), false, d_tracker.position());
        d_in_use = true;
    } else {
        d_queue.mark(first, d_tracker.position(), origin::passed);
        d_tracking = false;
    }
}

template <class T>
void receiver<T>::search() {
    const bool locked = d_tracking && d_monitor.locked();
    if (locked && (taps_fixed() || d_trained || d_monitor.usual_eye() > beyond_doubt)) {
        return;
    }
    if (!locked && d_pass.level_stepped(d_input)) {
        d_onset = std::max(d_onset, d_input.head() - d_pass.step_age - block_symbols);
    }
    const bool following = d_tracking && d_monitor.seen_signal();
    const model<T>* previous = following || d_has_held ? &best_model() : nullptr;
    // The longer the carrier was followed, the further it can be carried across a gap.
    const bool continuing =
        d_input.head() - d_last_signal <
        std::clamp<std::int64_t>(d_good_blocks * block_symbols, short_gap / 4, short_gap);
    const finding<T>* found = d_acquisition.search(d_input, {d_onset, previous, continuing,
                                                             following ? d_monitor.usual_eye() : 0,
                                                             locked, taps_fixed()});
    if (found == nullptr) {
        return;
    }
    if (taps_fixed()) {
        follow(carrier_only(*found), d_settled, true);
    } else {
        follow(*found, locked ? oldest() : d_settled, false);
    }
}

/// The present taps, with the carrier that was found for them.
template <class T>
finding<T> receiver<T>::carrier_only(const finding<T>& found) const {
    finding<T> turned{best_model(), found.eye, found.certain};
    const T overlap =
        d_ops.dot(turned.fitted.taps.view(), found.fitted.taps.view(), d_settings.layout.size());
    turned.fitted.epoch = found.fitted.epoch;
    turned.fitted.phase = is_complex<T> ? found.fitted.phase + std::arg(overlap) : 0;
    turned.fitted.frequency = found.fitted.frequency;
    turned.fitted.noise = found.fitted.noise;
    return turned;
}

template <class T>
void receiver<T>::expect_training(std::int64_t sample) {
    d_trainer.expect(d_input.head() + sample / d_settings.layout.sps);
}

template <class T>
void receiver<T>::train(bool ended) {
    if (d_settings.frozen) {
        d_trainer.skip(d_input.head());
    }
    while (const auto lesson = d_trainer.next(d_input, d_has_held ? &d_held : nullptr, ended)) {
        d_trained = d_has_held = true;
        d_held = lesson->found.fitted;
        d_onset = std::max(d_onset, lesson->start);
        follow(lesson->found, lesson->start, true);
    }
}

template <class T>
void receiver<T>::pass_uncovered() {
    const symbol_index first = std::max<symbol_index>(oldest(), 0);
    const symbol_index last = oldest() + room();
    for (symbol_index k = first; k < last;) {
        k += std::find(d_queue.origins(k), d_queue.origins(last), origin::passed) -
             d_queue.origins(k);
        if (k >= last) {
            break;
        }
        const symbol_index block = k - k % block_symbols;
        d_pass.run(d_input, block, d_settings.remove_impulses, d_block.data());
        for (; k < std::min(last, block + block_symbols); ++k) {
            if (*d_queue.origins(k) == origin::passed) {
                *d_queue.values(k) = d_block[k - block];
                *d_queue.reliability(k) = 0;
            }
        }
    }
}

template class receiver<float>;
template class receiver<cfloat>;

} // namespace gr::correntropy::dsp
