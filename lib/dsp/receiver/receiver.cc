// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/receiver.h"

namespace gr::correntropy::dsp {
namespace {

// Up to this many symbols after a loss, a like channel is taken to be the same transmission.
constexpr int short_gap = 2048;
// A lock that scores below this may be a false minimum, so acquisition keeps looking.
constexpr float beyond_review = 0.85F;
// A model that is followed for this many good blocks counts as a signal, locked or not.
constexpr int lasting_blocks = 16;

} // namespace

template <class T>
receiver<T>::receiver(const receiver_settings<T>& settings)
    : d_settings(settings), d_setup(settings.link), d_delay(delay(d_setup.layout)),
      d_input(d_setup.ops, d_setup.layout.rows,
              acquisition<T>::longest_window(d_setup.symbols) + 3 * d_setup.layout.columns),
      d_tools(d_setup), d_acquisition(d_setup, d_tools), d_trainer(d_setup, d_tools, settings.training),
      d_tracker(d_setup), d_monitor(d_setup.symbols.noise_score, d_setup.symbols.impostor_score),
      d_pass(d_setup), d_queue(d_delay), d_plain(d_setup.layout) {
    d_plain.scale = 1 / d_setup.symbols.scale;
    d_plain.dc = d_setup.symbols.centre;
}

template <class T>
int receiver<T>::take(const T* in, int count, T* out, float* reliability, origin* origins) {
    d_queue.read(oldest(), count, out, reliability, origins);
    const int erased = d_input.append(in, count);
    if (room() == block_symbols) {
        next_block();
    }
    return erased;
}

template <class T>
void receiver<T>::next_block() {
    d_queue.release(oldest());
    hold_fixed_taps();
    track();
    train(false);
    if (!d_trainer.busy(d_input.head())) {
        search();
    }
    pass_through_rest(d_pass, d_queue, oldest() + room());
}

template <class T>
int receiver<T>::peek(const T* in, int count, T* out, float* reliability, origin* origins) {
    const symbol_index end = d_input.head() + (count > 0 ? 1 : 0);
    const int padding = d_delay + 2 * block_symbols;
    d_input.pad(in, count, erased_sample<T>, padding);
    hold_fixed_taps();
    train(true);
    if (!tracking()) {
        search();
    }
    // What follows sees the padding, so it works on copies.
    output_queue<T> queue = d_queue;
    pass_through<T> pass = d_pass;
    pass_through_rest(pass, queue, end);
    if (tracking()) {
        // To the tracker, a long run of erased samples would look like a storm of impulses.
        d_input.pad(in, count, d_tracker.model().dc, padding);
        track_to_end(queue, end);
    }
    queue.read(oldest(), int(end - oldest()), out, reliability, origins);
    return int(end - oldest());
}

template <class T>
void receiver<T>::track_to_end(output_queue<T>& queue, symbol_index end) const {
    tracker<T> ahead = d_tracker;
    lock_monitor monitor = d_monitor;
    bool in_use = d_state != state::on_trial;
    std::array<T, block_symbols> values;
    std::array<float, block_symbols> ratings{};
    for (symbol_index next = ahead.position(); next < end; next = ahead.position()) {
        // The last block ends with the stream, so that it is judged on real symbols alone.
        if (next + block_symbols > end) {
            ahead.start(ahead.model(), std::max<symbol_index>(end - block_symbols, 0));
        }
        const symbol_index first = ahead.position();
        const block_report block = step(ahead, d_monitor, values.data(), ratings.data());
        in_use = in_use || block.score >= monitor.least_score();
        monitor.observe(block.score, block.idle, ahead.position());
        for (symbol_index k = next; in_use && k < std::min(ahead.position(), end); ++k) {
            *queue.values(k) = values[k - first];
            *queue.reliability(k) = ratings[k - first];
            *queue.origins(k) = monitor.proved() && !monitor.lost() ? origin::locked : origin::followed;
        }
    }
}

template <class T>
void receiver<T>::inherit(const receiver& earlier) {
    link_model<T>& kept = earlier.d_held ? d_held.emplace(earlier.best_model()) : d_plain = earlier.best_model();
    kept.carrier.epoch = 0;
    d_trained = earlier.d_trained;
    d_readings = earlier.d_readings;
    d_readings.restart();
}

template <class T>
const link_model<T>& receiver<T>::best_model() const {
    if (tracking() && (d_monitor.certain() || taps_fixed() || !d_held)) {
        return d_tracker.model();
    }
    return d_held ? *d_held : d_plain;
}

template <class T>
void receiver<T>::hold_fixed_taps() {
    if (taps_fixed() && !tracking()) {
        impose(best_model());
    }
}

template <class T>
void receiver<T>::impose(const link_model<T>& given) {
    d_held = given;
    follow({given, (1 + d_setup.symbols.impostor_score) / 2, false}, oldest(), event::model_given);
    pass_through_rest(d_pass, d_queue, oldest() + room());
}

/// Starts the tracker on a model, from `first` or else the oldest output that can still change.
template <class T>
void receiver<T>::follow(const hypothesis<T>& found, symbol_index first, event how) {
    first = std::max({first, oldest(), symbol_index(0)});
    on(how);
    d_queue.mark(first, d_input.head(), origin::passed);
    d_tracker.start(found.model, first);
    d_monitor.start(found.score, found.certain, first);
    d_followed_blocks = 0;
    d_expected = how == event::model_given ? first : d_input.head() - block_symbols;
    d_settled = first;
    if (found.certain) {
        d_readings.restart();
        d_acquisition.restart();
    }
    track();
}

template <class T>
block_report receiver<T>::step(tracker<T>& which, const lock_monitor& monitor, T* out, float* reliability) const {
    // Fixed taps with no signal in sight are a plain filter.
    const bool plain = taps_fixed() && !monitor.seen_signal();
    return which.step(d_input, {monitor.least_teaching_score(), !taps_fixed(), d_settings.remove_impulses && !plain},
                      out, reliability);
}

template <class T>
void receiver<T>::track() {
    while (tracking() && d_tracker.has_input(d_input)) {
        const symbol_index first = d_tracker.position();
        const block_report block = step(d_tracker, d_monitor, d_queue.values(first), d_queue.reliability(first));
        const bool good = block.score >= d_monitor.least_score();
        d_monitor.observe(block.score, block.idle, d_tracker.position());
        if (!d_monitor.seen_signal() && d_tracker.position() < d_expected) {
            d_monitor.wait();
        }
        const bool was_on_trial = d_state == state::on_trial;
        if (d_monitor.proved()) {
            on(event::signal_proved);
        } else {
            on(good ? event::signal_seen : event::signal_doubted);
        }
        if (d_state != state::on_trial) {
            use_outputs(first, was_on_trial);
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
void receiver<T>::use_outputs(symbol_index first, bool first_in_use) {
    const bool locked = d_state == state::locked && !d_monitor.lost();
    if (first_in_use) {
        // The signal began in this block or in the one before.
        d_onset = locked ? std::max(d_onset, first + block_symbols / 2) : d_onset;
        first = std::max({first - block_symbols, d_settled, oldest()});
    }
    d_queue.mark(first, d_tracker.position(), locked ? origin::locked : origin::followed);
}

template <class T>
void receiver<T>::record(const block_report& block) {
    const bool locked = d_state == state::locked;
    if (locked || ++d_followed_blocks > lasting_blocks) {
        d_last_signal = d_tracker.position();
    }
    d_readings.add(d_tracker.model(), block, locked, d_setup.layout.rows);
    if (locked) {
        d_settled = d_monitor.last_good();
        d_held = d_tracker.model();
    }
}

template <class T>
void receiver<T>::lose() {
    d_readings.lock_losses += int(d_state == state::locked);
    const symbol_index last_good = d_monitor.last_good();
    if (d_monitor.seen_signal() && d_monitor.certain()) {
        d_onset = std::max(d_onset, last_good);
        d_acquisition.restart();
    }
    // The signal ended inside the first bad block, so that one keeps the model's output.
    const symbol_index kept = last_good + (d_monitor.seen_signal() ? block_symbols : 0);
    const symbol_index first = std::min(std::max(kept, oldest()), d_tracker.position());
    d_settled = d_monitor.certain() ? first : d_settled;
    on(event::signal_lost);
    d_queue.mark(first, d_tracker.position(), tracking() ? origin::followed : origin::passed);
    if (tracking()) {
        d_monitor.start(d_monitor.usual_score(), false, d_tracker.position());
    }
}

template <class T>
void receiver<T>::search() {
    const bool locked = d_state == state::locked;
    if (locked && (taps_fixed() || d_trained || d_monitor.usual_score() > beyond_review)) {
        return;
    }
    if (!locked && d_pass.level_stepped(d_input)) {
        d_onset = std::max(d_onset, d_input.head() - d_pass.step_age - block_symbols);
    }
    const bool following = tracking() && d_monitor.seen_signal();
    // The longer the carrier was followed, the further it can be carried across a gap.
    const bool continuing = d_input.head() - d_last_signal <
                            std::clamp<std::int64_t>(d_readings.blocks() * block_symbols, short_gap / 4, short_gap);
    const auto found = d_acquisition.search(
        d_input, {d_onset, following || d_held ? &best_model() : nullptr, continuing,
                  following ? d_monitor.usual_score() : 0, locked, taps_fixed()});
    if (found && taps_fixed()) {
        follow(carrier_only(*found), d_settled, event::model_given);
    } else if (found) {
        follow(*found, locked ? oldest() : d_settled, event::model_found);
    }
}

/// The present taps, with the carrier that was found for them.
template <class T>
hypothesis<T> receiver<T>::carrier_only(const hypothesis<T>& found) const {
    hypothesis<T> turned{best_model(), found.score, found.certain};
    const T overlap = d_setup.ops.dot(turned.model.taps.all(), found.model.taps.all(), d_setup.layout.size());
    turned.model.carrier = found.model.carrier;
    turned.model.carrier.phase = is_complex<T> ? found.model.carrier.phase + std::arg(overlap) : 0;
    turned.model.noise = found.model.noise;
    return turned;
}

template <class T>
void receiver<T>::expect_training(std::int64_t sample) {
    d_trainer.expect(d_input.head() + sample / d_setup.layout.sps);
}

template <class T>
void receiver<T>::train(bool ended) {
    if (d_settings.frozen) {
        d_trainer.skip(d_input.head());
    }
    while (const auto trained = d_trainer.next(d_input, d_held ? &*d_held : nullptr, ended)) {
        d_trained = true;
        d_held = trained->found.model;
        d_onset = std::max(d_onset, trained->start);
        follow(trained->found, trained->start, event::model_given);
    }
}

/// Fills in the queued outputs before `end` that no model has written.
template <class T>
void receiver<T>::pass_through_rest(pass_through<T>& pass, output_queue<T>& queue, symbol_index end) {
    for (symbol_index k = std::max<symbol_index>(oldest(), 0); k < end;) {
        k += std::find(queue.origins(k), queue.origins(end), origin::passed) - queue.origins(k);
        if (k >= end) {
            break;
        }
        const symbol_index block = k - k % block_symbols;
        const T* plain = pass.run(d_input, block, d_settings.remove_impulses);
        for (; k < std::min(end, block + block_symbols); ++k) {
            if (*queue.origins(k) == origin::passed) {
                *queue.values(k) = plain[k - block];
                *queue.reliability(k) = 0;
            }
        }
    }
}

template class receiver<float>;
template class receiver<cfloat>;

} // namespace gr::correntropy::dsp
