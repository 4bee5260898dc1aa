// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/auto/receiver.h"

namespace gr::correntropy::dsp {
namespace {

// A long preamble is fitted in instalments, so that its first symbols are still in the queue.
constexpr int training_instalment = 320;
// Up to this many symbols after a loss, a like channel is taken to be the same transmission.
constexpr int short_gap = 2048;
// A locked eye below this may be a false minimum, so acquisition keeps an eye out.
constexpr float beyond_doubt = 0.85F;

} // namespace

template <class T>
receiver<T>::receiver(const array_ops<T>& ops, const receiver_settings<T>& settings)
    : d_ops(ops), d_settings(settings), d_delay(delay(settings.layout)),
      d_acquisition(ops, settings.symbols, settings.layout),
      d_input(ops, settings.layout.sps, d_acquisition.longest_window() + 3 * settings.layout.span),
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
void receiver<T>::next_block() {
    d_queue.release(oldest());
    if (taps_fixed() && !d_tracking) {
        impose(d_held);
    }
    track();
    train();
    const bool in_training =
        !d_training_starts.empty() && d_training_starts.front() < d_input.head();
    if (!in_training) {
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
        const symbol_index end = first + block_symbols;
        // Fixed taps with no signal in sight are a plain filter.
        const bool blind = taps_fixed() && (!d_monitor.seen_signal() || d_monitor.lost());
        const auto block = d_tracker.step(
            d_input,
            {d_monitor.least_teaching_eye(), !taps_fixed(), d_settings.remove_impulses && !blind},
            d_queue.values(first), d_queue.reliability(first));
        const bool good = block.eye >= d_monitor.least_eye();
        d_monitor.observe(block.eye, block.idle, end);
        if (!d_monitor.seen_signal() && end < d_expected) {
            d_monitor.wait();
        }
        if (!d_in_use && good) {
            // The signal began in this block or in the one before.
            d_in_use = true;
            d_onset = d_monitor.locked() ? std::max(d_onset, first + block_symbols / 2) : d_onset;
            d_queue.mark(std::max({first - block_symbols, d_settled, oldest()}), first,
                         d_monitor.locked() ? origin::locked : origin::followed);
        }
        if (d_in_use) {
            const bool locked = d_monitor.locked() && !d_monitor.lost();
            d_queue.mark(first, end, locked ? origin::locked : origin::followed);
        }
        if (good && !block.idle) {
            record(block);
        }
        if (d_monitor.lost() && d_monitor.locked()) {
            ++d_readings.losses;
        }
        if (d_monitor.lost()) {
            lose();
        }
    }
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
        finding<T> turned{best_model(), found->eye, found->certain};
        const planar<T> taps = turned.fitted.taps.view();
        const T overlap = d_ops.dot(taps, found->fitted.taps.view(), d_settings.layout.size());
        turned.fitted.epoch = found->fitted.epoch;
        turned.fitted.phase = is_complex<T> ? found->fitted.phase + std::arg(overlap) : 0;
        turned.fitted.frequency = found->fitted.frequency;
        turned.fitted.noise = found->fitted.noise;
        follow(turned, d_settled, true);
    } else {
        follow(*found, locked ? oldest() : d_settled, false);
    }
}

template <class T>
void receiver<T>::expect_training(std::int64_t sample) {
    const symbol_index start = d_input.head() + sample / d_settings.layout.sps;
    if (d_training_starts.empty() || start > d_training_starts.back()) {
        d_training_starts.push_back(start);
    }
}

template <class T>
bool receiver<T>::drop_echoes_of_first_start() {
    // A correlator also tags the echoes of a preamble, and the sides of its peak.
    const int length = int(d_settings.training.size());
    const int count = std::min(length, block_outputs);
    const int near = std::min(length / 2, 8);
    if (d_training_starts.front() + near + count + d_settings.layout.lead() > d_input.head()) {
        return false;
    }
    const auto mismatch = [&](symbol_index start) {
        return d_acquisition.mismatch(d_input, start, d_settings.training.data(), count);
    };
    while (d_training_done == 0 && d_training_starts.size() > 1 &&
           d_training_starts[1] <= d_training_starts[0] + near) {
        const bool later_is_better =
            mismatch(d_training_starts[1]) < mismatch(d_training_starts[0]);
        d_training_starts.erase(d_training_starts.begin() + (later_is_better ? 0 : 1));
        if (later_is_better) {
            return drop_echoes_of_first_start();
        }
    }
    return true;
}

template <class T>
void receiver<T>::train() {
    while (!d_training_starts.empty() && drop_echoes_of_first_start()) {
        const symbol_index start = d_training_starts.front();
        const int length = int(d_settings.training.size());
        const int wanted = std::min(length, std::max(training_instalment, 2 * d_training_done));
        // The tracker must also have finished with the symbols before the start.
        if (start + std::max(wanted, block_outputs) + d_settings.layout.lead() > d_input.head()) {
            return;
        }
        const int count = std::min(wanted, d_acquisition.longest_window() - 2 * block_symbols);
        const int skipped = wanted - count;
        const finding<T>* found =
            d_settings.frozen
                ? nullptr
                : d_acquisition.train(d_input, start + skipped, &d_settings.training[skipped],
                                      count, d_has_held ? &d_held : nullptr);
        // A false start matches nothing, and the next one gets its turn.
        d_training_done = found != nullptr && wanted < length ? wanted : 0;
        if (d_training_done == 0) {
            d_training_starts.pop_front();
        }
        if (found != nullptr) {
            d_trained = true;
            d_held = found->fitted;
            d_has_held = true;
            d_onset = std::max(d_onset, start);
            follow(*found, start, true);
        }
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
