// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/follower.h"

namespace gr::correntropy::dsp {
namespace {

// A model waits this long for its signal, so a dropout of two blocks is ridden through.
constexpr int patience = 3 * block_symbols;
// A signal's outermost symbols share their taps with what lies beyond. They look like outliers,
// but are mostly right.
constexpr int edge_symbols = 8;

} // namespace

template <class T>
follower<T>::follower(const link_setup<T>& setup, int delay)
    : d_tracker(setup), d_test(setup), d_made(delay) {}

template <class T>
void follower<T>::start(const hypothesis<T>& found, symbol_index first,
                        std::optional<symbol_index> trusted, symbol_index head) {
    const symbol_index earlier =
        std::max<symbol_index>(first - found.first, 0) / block_symbols * block_symbols;
    d_tracker.start(found, first - earlier);
    const float share = found.model.sequence ? sequence_tracker<T>::support_share : 1;
    d_monitor.start(share * found.evidence, found.parameters, first - earlier);
    d_test.start(d_tracker.law().noise);
    if (found.proved) {
        d_monitor.take_as_proved();
        d_test.take_as_fitting();
    }
    d_continues = found.continues && d_state == state::locked;
    on(trusted ? event::model_given : event::model_found, false);
    d_has_ended = false;
    d_first = d_lock_from = first;
    d_used = trusted.value_or(first);
    d_deadline = (trusted ? std::max(*trusted, found.end) : head - block_symbols) + patience / 3;
}

template <class T>
float follower<T>::standing() const {
    const bool awaited = d_state == state::on_trial && !d_has_ended;
    return d_monitor.present() || awaited ? std::max(d_monitor.usual_evidence(), 0.0F) : 0;
}

template <class T>
followed_block follower<T>::step(const sample_store<T>& input, const following_options& options,
                                 output_queue<T>& queue) {
    const symbol_index first = d_tracker.position();
    const bool was_present = d_monitor.present();
    const bool was_locked = d_state == state::locked;
    // Fixed taps with no signal in sight are a plain filter.
    const bool removing = options.remove_impulses && (was_present || !options.taps_fixed);
    const block_report block = d_tracker.step(
        input, {d_monitor.least_support(), !options.taps_fixed, removing, !options.remove_impulses},
        d_made.rows(std::max(first, options.oldest - block_symbols)),
        [&](const block_report& report, view<T> y) {
            if (report.taught && report.holds == content::data) {
                d_test.add(y, d_tracker.law(), d_monitor.usual_evidence());
            }
        });

    const bool ended = d_monitor.observe(
        block, first, int(std::min<symbol_index>(options.end - first, block_symbols)));
    if (ended) {
        close(options, queue);
    }
    if (d_monitor.present()) {
        if (ended || !was_present) {
            open(options.oldest, queue);
        }
        const bool proved = d_monitor.proved() && d_test.found() == finding::fits;
        // A gap in the lock tells of a slip, and outputs that were refused stay so.
        if (block.slipped || (was_locked && !proved)) {
            d_lock_from = first + 1;
        }
        on(proved ? event::signal_proved : event::signal_seen, options.taps_fixed);
    } else if (d_monitor.began() >= d_deadline) {
        on(event::time_up, options.taps_fixed);
    }
    if (d_state == state::following || d_state == state::locked) {
        put(d_used, d_tracker.position(), options.oldest, queue);
    }
    if (d_state == state::locked) {
        queue.mark(std::max(d_lock_from, options.oldest), d_tracker.position(), origin::locked);
        d_lock_from = d_tracker.position();
    }
    return {block, ended && was_locked};
}

/// The signal has ended, in this block or a while ago.
template <class T>
void follower<T>::close(const following_options& options, output_queue<T>& queue) {
    const symbol_index now = d_tracker.position();
    const symbol_index edge = std::max(d_monitor.ended() + edge_symbols, options.oldest);
    // The end may have been found early, so the model keeps the next block.
    const symbol_index kept = options.taps_fixed ? now : std::min(edge + block_symbols, now);
    put(d_used, kept, options.oldest, queue);
    if (d_state == state::locked) {
        queue.mark(std::max(d_lock_from, options.oldest), std::min(edge, now), origin::locked);
    }
    queue.mark(edge, kept, origin::followed);
    queue.mark(std::max(kept, options.oldest), now, origin::passed);
    on(event::signal_ended, options.taps_fixed);
    d_first = std::max(d_first, d_monitor.ended());
    d_used = kept;
    d_deadline = std::max(d_deadline, d_monitor.ended() + patience);
    d_has_ended = true;
    d_continues = false;
}

/// A signal has begun. It shares the symbols since the last one's end evenly with that one's edge.
template <class T>
void follower<T>::open(symbol_index oldest, output_queue<T>& queue) {
    const symbol_index began = d_monitor.began();
    const symbol_index edge =
        std::max({began - edge_symbols, (d_first + began) / 2, d_first, oldest});
    // The start may have been found late, so the model also gets what nothing better holds before
    // it.
    symbol_index first = edge;
    while (first > std::max({edge - block_symbols, d_first, oldest}) &&
           *queue.origins(first - 1) != origin::locked) {
        --first;
    }
    d_used = d_has_ended || d_state == state::following ? std::min(first, d_used) : first;
    d_lock_from = edge + int(!d_continues && *queue.origins(edge - 1) == origin::locked);
}

template <class T>
void follower<T>::put(symbol_index first, symbol_index last, symbol_index oldest,
                      output_queue<T>& queue) {
    first = std::max(first, oldest);
    if (first < last) {
        queue.rows(first).copy_from(d_made.rows(first), last - first);
        queue.mark(first, last, origin::followed);
        d_used = last;
    }
}

template class follower<float>;
template class follower<cfloat>;

} // namespace gr::correntropy::dsp
