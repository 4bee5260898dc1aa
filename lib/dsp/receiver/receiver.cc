// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/receiver.h"

#include "dsp/acquire/channel_guess.h"
#include "dsp/acquire/decision_fit.h"

namespace gr::correntropy::dsp {
namespace {

// Up to this many symbols after a loss, a like channel is taken to be the same transmission.
constexpr int short_gap = 2048;
// Training that is further back than this has left the stored input.
constexpr int training_reach = 2048;
// A linear model's channel is measured over this many of the last locked symbols.
constexpr int channel_symbols = 1024;

} // namespace

template <class T>
receiver<T>::receiver(const receiver_settings<T>& settings)
    : d_settings(settings), d_setup(settings.link), d_delay(delay(d_setup.layout)),
      d_input(d_setup.ops, d_setup.layout.rows,
              acquisition<T>::longest_window + 3 * d_setup.layout.columns),
      d_tools(d_setup), d_acquisition(d_setup, d_tools),
      d_trainer(d_setup, d_tools, settings.training), d_follower(d_setup, d_delay), d_pass(d_setup),
      d_queue(d_delay), d_plain(d_setup.layout) {
    d_plain.scale = 1 / d_setup.symbols.scale;
    d_plain.dc = d_setup.symbols.centre;
}

template <class T>
int receiver<T>::take(const T* in, int count, const output_rows<T>& out, origin* origins) {
    d_queue.read(oldest(), count, out, origins);
    const int erased = d_input.append(in, count);
    if (room() == block_symbols) {
        next_block();
    }
    return erased;
}

template <class T>
void receiver<T>::next_block() {
    d_queue.release(oldest());
    d_follower.release(oldest());
    hold_fixed_taps();
    track();
    train(false);
    if (d_expected) {
        meet_expected(false);
    } else if (!d_trainer.busy(d_input.head())) {
        search();
    }
    pass_through_rest(d_pass, d_queue, oldest() + room());
}

template <class T>
int receiver<T>::peek(const T* in, int count, const output_rows<T>& out, origin* origins) {
    const symbol_index end = d_input.head() + (count > 0 ? 1 : 0);
    const int padding = d_delay + 2 * block_symbols;
    d_input.pad(in, count, erased_sample<T>, padding);
    hold_fixed_taps();
    train(true);
    if (d_expected) {
        meet_expected(true);
    }
    if (!tracking()) {
        search();
    }
    // What follows sees the padding, so it works on copies.
    output_queue<T> queue = d_queue;
    pass_through<T> pass = d_pass;
    if (tracking()) {
        follower<T> ahead = d_follower;
        // To the tracker, a long run of erased samples would look like a storm of impulses.
        d_input.pad(in, count, ahead.tracking().model().dc, padding);
        while (ahead.now() != state::searching && ahead.tracking().position() < end) {
            ahead.step(d_input, options(end), queue);
        }
        d_input.pad(in, count, erased_sample<T>, padding);
    }
    pass_through_rest(pass, queue, end);
    queue.read(oldest(), int(end - oldest()), out, origins);
    return int(end - oldest());
}

template <class T>
void receiver<T>::inherit(receiver& earlier) {
    d_channel = earlier.channel();
    link_model<T>& kept =
        earlier.d_held ? d_held.emplace(earlier.best_model()) : d_plain = earlier.best_model();
    kept.carrier.epoch = 0;
    d_trained = earlier.d_trained;
    d_readings = earlier.d_readings;
    d_readings.restart();
}

template <class T>
const link_model<T>& receiver<T>::best_model() const {
    if (tracking() && (d_follower.now() == state::locked || taps_fixed() || !d_held)) {
        return d_follower.tracking().model();
    }
    return d_held ? *d_held : d_plain;
}

template <class T>
void receiver<T>::measure_channel() {
    const symbol_index first = std::max(d_last_signal - channel_symbols, d_lock_start);
    if (std::exchange(d_channel_end, d_last_signal) == d_last_signal || !d_held) {
        return;
    }
    if (d_held->sequence) {
        d_channel = d_held->sequence->channel.seen_as(0, 1, 1 / d_held->scale);
    } else if (d_last_signal - first >= 2 * block_symbols &&
               first >= d_input.head() - acquisition<T>::longest_window) {
        if (const auto stretch = d_tools.take(d_input, first, int(d_last_signal - first))) {
            const candidate<T> fit = refine(
                *stretch, evaluate(*stretch, stretch->adopt(*d_held), d_tools), 0, 2, d_tools);
            d_channel = fit_channel(*stretch, fit).seen_as(0, 1, 1 / fit.model.scale);
        }
    }
}

template <class T>
const std::optional<channel_model<T>>& receiver<T>::channel() {
    measure_channel();
    return d_channel;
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
    hypothesis<T> told{given, 0, 0, oldest(), oldest()};
    // Nothing is known of the noise, and a wide guess soon narrows.
    told.model.noise = std::max(given.noise, power(d_setup.symbols.points.spacing()) / 16);
    d_settled = oldest();
    follow(told, oldest());
    pass_through_rest(d_pass, d_queue, oldest() + room());
}

template <class T>
void receiver<T>::expect(hypothesis<T> known) {
    d_held = known.model;
    d_onset = known.first;
    d_expected = std::move(known);
}

/// As late as the queue allows, so that a weak signal has time to show itself.
template <class T>
void receiver<T>::meet_expected(bool ended) {
    if (ended || oldest() + 2 * block_symbols > d_expected->first) {
        follow(*std::exchange(d_expected, std::nullopt), std::nullopt);
    }
}

/// Goes back as far as outputs can still change, and catches up with a new model.
template <class T>
void receiver<T>::follow(const hypothesis<T>& found, std::optional<symbol_index> trusted) {
    d_follower.start(found, std::max({d_settled, oldest(), symbol_index(0)}), trusted,
                     d_input.head());
    if (!found.continues) {
        d_readings.restart();
    }
    track();
}

template <class T>
void receiver<T>::track() {
    while (tracking() && d_follower.tracking().has_input(d_input)) {
        const bool was_locked = d_follower.now() == state::locked;
        const followed_block block = d_follower.step(d_input, options(d_input.head()), d_queue);
        if (block.ended_lock) {
            measure_channel();
            d_settled = std::max(d_settled, d_follower.monitor().ended());
            d_onset = std::max(d_onset, d_settled);
            d_sequence = d_sequence > d_settled - block_symbols ? d_sequence : std::nullopt;
        }
        if (was_locked != (d_follower.now() == state::locked)) {
            d_acquisition.restart();
        }
        if (block.taught && block.holds == content::data && d_follower.monitor().untroubled()) {
            record(block);
        }
    }
}

template <class T>
void receiver<T>::record(const followed_block& block) {
    const bool locked = d_follower.now() == state::locked;
    const link_model<T>& model = d_follower.tracking().model();
    d_readings.add(d_setup, model, block, locked);
    d_readings.found = std::max(d_readings.found, d_follower.found());
    if (locked) {
        d_last_signal = d_follower.tracking().position();
        d_lock_start = d_follower.monitor().began();
        d_onset = std::max(d_onset, d_lock_start);
        d_held = model;
    }
}

/// Whether the model in use is as good as any that acquisition could find.
template <class T>
bool receiver<T>::beyond_improving() const {
    // Linear outputs get the better impulse repair, so with impulses they may have more noise.
    constexpr double many_impulses = 2e-3;
    constexpr float forgiven = 0.73F;
    const link_model<T>& model = d_follower.tracking().model();
    const float noise = model.noise * (d_readings.impulse_rate > many_impulses ? forgiven : 1);
    return model.sequence || (model.law(d_setup.symbols).separated() &&
                              !sequences_pay(d_setup.symbols, noise, 0, false));
}

template <class T>
void receiver<T>::search() {
    const bool locked = d_follower.now() == state::locked;
    if (locked && (taps_fixed() || beyond_improving())) {
        return;
    }
    if (!locked && d_pass.level_stepped(d_input)) {
        d_onset = std::max(d_onset, d_input.head() - d_pass.step_age - block_symbols);
    }
    const bool following = tracking() && d_follower.monitor().present();
    // The longer the carrier was followed, the further it can be carried across a gap.
    const bool continuing =
        d_input.head() - d_last_signal <
        std::clamp<std::int64_t>(d_readings.blocks() * block_symbols, short_gap / 4, short_gap);
    const search_context<T> context{d_onset,    following || d_held ? &best_model() : nullptr,
                                    continuing, tracking() ? d_follower.standing() : 0,
                                    locked,     taps_fixed()};
    // A lock whose points run together may be a false minimum, so acquisition keeps looking.
    auto found = locked && best_model().law(d_setup.symbols).separated()
                     ? std::nullopt
                     : d_acquisition.search(d_input, context);
    if (!found && d_settings.seek_sequences && d_settings.remove_impulses && !taps_fixed()) {
        found = d_acquisition.search_sequences(d_input, context);
    }
    if (!found) {
        return;
    }
    if (taps_fixed()) {
        follow(carrier_only(std::move(*found)), d_settled);
        return;
    }
    if (d_sequence > d_input.head() - training_reach) {
        const float limit = std::max(power(d_setup.symbols.points.spacing()) / 4,
                                     found->model.sequence ? 2 * found->model.noise : 0);
        found->model = d_trainer.turned_to_match(d_input, *d_sequence, found->model, limit)
                           .value_or(found->model);
    }
    follow(*found, std::nullopt);
}

/// The present taps, with the carrier that was found for them.
template <class T>
hypothesis<T> receiver<T>::carrier_only(hypothesis<T> found) const {
    link_model<T> turned = best_model();
    const T overlap =
        d_setup.ops.dot(turned.taps.all(), found.model.taps.all(), d_setup.layout.size());
    turned.carrier = found.model.carrier;
    turned.carrier.phase = is_complex<T> ? found.model.carrier.phase + std::arg(overlap) : 0;
    turned.noise = found.model.noise;
    found.model = std::move(turned);
    return found;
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
        apply_training(trained->found, trained->start);
    }
}

/// A model that already gives the sequence has learned from more symbols than that. Unless the
/// trained one is clearly better, training then settles only the rotation.
template <class T>
void receiver<T>::apply_training(const hypothesis<T>& trained, symbol_index start) {
    const bool present = tracking() && d_follower.monitor().present() &&
                         d_follower.monitor().began() < start - block_symbols / 2;
    const link_model<T>& running = d_follower.tracking().model();
    const bool same_sequence = d_sequence == start;
    const auto kept = present && !same_sequence && d_follower.monitor().untroubled() &&
                              d_settings.adapt_after_training &&
                              running.noise < 2 * trained.model.noise
                          ? d_trainer.turned_to_match(d_input, start, running, 3 * running.noise)
                          : std::nullopt;
    if (!same_sequence && (d_sequence || (present && !kept) || d_settled > start)) {
        d_settled = start;
        d_onset = kept ? d_onset : std::max(d_onset, start);
    }
    d_sequence = start;
    d_trained = true;
    if (!kept) {
        d_held = trained.model;
        hypothesis<T> next = trained;
        next.continues = same_sequence;
        follow(next, start);
    } else if (std::real(
                   d_setup.ops.dot(kept->taps.all(), running.taps.all(), running.taps.size())) <
               0.999F * d_setup.ops.energy(running.taps.all(), running.taps.size())) {
        d_held = kept;
        follow({*kept, d_follower.standing(), trained.parameters, start,
                d_follower.tracking().position()},
               start);
    }
}

/// Fills in the queued outputs before `end` that no model has written.
template <class T>
void receiver<T>::pass_through_rest(pass_through<T>& pass, output_queue<T>& queue,
                                    symbol_index end) {
    if (all_are(origin::locked, queue.origins(oldest()), end - oldest())) {
        return;
    }
    for (symbol_index k = std::max<symbol_index>(oldest(), 0); k < end;) {
        k += std::find(queue.origins(k), queue.origins(end), origin::passed) - queue.origins(k);
        if (k >= end) {
            break;
        }
        const symbol_index block = k - k % block_symbols;
        const T* plain = pass.run(d_input, block, d_settings.remove_impulses);
        for (; k < std::min(end, block + block_symbols); ++k) {
            if (*queue.origins(k) == origin::passed) {
                *queue.rows(k).values = plain[k - block];
            }
        }
    }
}

template class receiver<float>;
template class receiver<cfloat>;

} // namespace gr::correntropy::dsp
