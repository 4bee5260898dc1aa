// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frames/framed_kernel.h"

namespace gr::correntropy::dsp {
namespace {

// Frames are looked for once in this many symbols, counted from the stream's start.
constexpr int pace = 128;
// A doubtful frame waits this long for the frames after it. All of it adds to the delay.
constexpr int patience = 512;
// The search's block, the follower's look ahead, and the symbols that it then revises.
constexpr int working_room = 2 * path_follower::look_ahead + 3 * path_follower::longest_history / 5;

} // namespace

/// One stream's samples, the engine's outputs for them, and the outputs with the frames laid over.
template <class T>
class framed_kernel<T>::stream final : public blind_stream {
public:
    explicit stream(framed_kernel& owner)
        : input(owner.d_sps, false),
          finder({&input}, *this, *owner.d_layout, owner.d_format, true, patience), d_owner(owner) {
    }

    const symbol_queue& outputs() const override { return blind; }
    std::int64_t settled() const override { return blind.end(); }
    bool following() const override { return true; }
    double time_of(std::int64_t symbol) const override { return double(symbol); }
    std::int64_t symbol_at(double time) const override { return std::llround(time); }
    double frequency_at(double /*time*/) const override { return d_owner.frequency_offset(); }

    baseband input;
    symbol_queue blind{1};
    symbol_queue merged{1};
    frame_finder finder;
    std::deque<packet> packets; // placed in the stream
    std::int64_t samples = 0;
    symbol_index last_end = 0;  // of a frame
    symbol_index announced = 0; // outputs before this have had their events
    bool blind_locked = false;
    int peeked = 0; // outputs of the last call, if it was a peek()

    // For the engine's outputs
    std::vector<T> values;
    std::vector<float> reliability, variance;
    std::vector<typename engine::lock_change> changes;

private:
    const framed_kernel& d_owner;
};

template <class T>
framed_kernel<T>::framed_kernel(receiver_settings<T> settings, const signal& points,
                                const signal& frame)
    : engine(settings), d_format{points, keying::plain, 0.35, is_complex<T>},
      d_sps(settings.link.layout.sps), d_symbols(settings.link.symbols), d_demapper(d_symbols) {
    if (!frame.empty()) {
        d_layout.emplace(frame, d_format);
        d_stream = std::make_unique<stream>(*this);
    }
}

template <class T>
framed_kernel<T>::~framed_kernel() = default;

template <class T>
int framed_kernel<T>::extra_delay() const {
    return d_layout ? d_layout->size() + int(d_layout->anchor().end) + patience + working_room : 0;
}

template <class T>
void framed_kernel<T>::end_stream() {
    engine::end_stream();
    if (d_layout) {
        d_made += d_stream->peeked;
        d_stream = std::make_unique<stream>(*this);
        d_stream->blind_locked = engine::locked();
    }
}

template <class T>
void framed_kernel<T>::reset() {
    engine::reset();
    end_stream();
    d_packets.clear();
    d_locked = false;
    d_first_lock.reset();
    d_losses = 0;
    d_frame_mer.reset();
}

/// Runs the engine, and queues those of its outputs that are new.
template <class T>
void framed_kernel<T>::feed(const T* in, int count, bool ending) {
    stream& now = *d_stream;
    const symbol_index first = now.samples / d_sps - engine::delay();
    const std::size_t room = pace + engine::delay() + 1;
    now.values.resize(room);
    now.reliability.resize(room);
    now.variance.resize(room);
    now.changes.clear();
    const destination to{now.values.data(), now.reliability.data(), &now.changes, 0,
                         nullptr,           now.variance.data()};
    const std::size_t made = ending ? engine::peek(in, count, to) : engine::process(in, count, to);
    if (!ending) {
        stream_ops::admit(in, count, now.input.extend(count));
        now.samples += count;
    }
    auto change = now.changes.begin();
    for (std::size_t k = 0; k < made; ++k) {
        for (; change != now.changes.end() && change->item == k; ++change) {
            now.blind_locked = change->locked;
        }
        if (first + symbol_index(k) < now.blind.end()) {
            continue;
        }
        cfloat sample;
        now.input.read(now.blind.end() * d_sps, 1, {}, &sample);
        for (symbol_queue* queue : {&now.blind, &now.merged}) {
            if (queue->end() == first + symbol_index(k)) {
                queue->push(now.values[k], now.reliability[k], now.variance[k], now.blind_locked,
                            sample);
            }
        }
    }
}

template <class T>
void framed_kernel<T>::find_frames(bool ended) {
    stream& now = *d_stream;
    for (bool worked = true; worked;) {
        worked = now.finder.step(ended, ended);
        while (const std::optional<found_frame> frame = now.finder.next()) {
            const symbol_index start =
                frame->follows ? now.last_end
                               : std::max(now.symbol_at(frame->when.start), now.last_end);
            now.last_end = start + frame->symbols.end();
            now.merged.overwrite(start, frame->symbols);
            d_frame_mer = frame->mer();
            if (frame->whole) {
                output_items items{true};
                items.values = frame->symbols.values;
                items.bits.resize(items.values.size() * d_demapper.width());
                now.values.resize(std::max(now.values.size(), items.values.size()));
                std::transform(items.values.begin(), items.values.end(), now.values.begin(),
                               as_sample<T>);
                d_demapper.run(now.values.data(), frame->symbols.variance.data(),
                               items.values.size(), this->bits_model(), items.bits.data());
                now.packets.emplace_back(frame->as_packet(*d_layout, items)).place = start;
            }
        }
    }
    if (ended) {
        now.finder.resume();
    }
    const double needed = std::min(now.finder.earliest_read(), double(now.blind.end()));
    now.input.release(needed);
    now.blind.release(std::clamp(now.symbol_at(needed), now.blind.first(), now.blind.end()));
}

/// Writes the outputs from `first` on, which are filler before the stream's start.
template <class T>
void framed_kernel<T>::send(symbol_index first, int count, const destination& to) {
    stream& now = *d_stream;
    now.variance.resize(std::max<std::size_t>(now.variance.size(), count));
    for (int n = 0; n < count; ++n) {
        const symbol_index k = first + n;
        const std::size_t index = k < 0 ? 0 : now.merged.index_of(k);
        to.symbols[to.next + n] = k < 0 ? 0 : as_sample<T>(now.merged.values[index]);
        now.variance[n] = k < 0 ? no_limit : now.merged.variance[index];
        if (to.reliability != nullptr) {
            to.reliability[to.next + n] = k < 0 ? 0 : now.merged.reliability[index];
        }
        if (k >= now.announced && d_locked != (now.merged.locked[index] != 0)) {
            d_locked = !d_locked;
            d_losses += int(!d_locked);
            d_first_lock = d_locked ? d_first_lock.value_or(k) : d_first_lock;
            if (to.changes != nullptr) {
                to.changes->push_back({to.next + n, d_locked});
            }
        }
    }
    if (to.bits != nullptr) {
        d_demapper.run(to.symbols + to.next, now.variance.data(), count, this->bits_model(),
                       to.bits + to.next * d_demapper.width());
    }
    now.announced = std::max(now.announced, first + count);
    for (; !now.packets.empty() && now.packets.front().place < first + count;
         now.packets.pop_front()) {
        packet& due = d_packets.emplace_back(std::move(now.packets.front()));
        due.place += d_made - first;
    }
}

template <class T>
std::size_t framed_kernel<T>::process(const T* in, std::size_t count, destination to) {
    if (!d_layout) {
        return engine::process(in, count, to);
    }
    stream& now = *d_stream;
    now.peeked = 0;
    const std::size_t first_item = to.next;
    const int period = pace * d_sps;
    for (std::size_t done = 0; done < count;) {
        const int part = int(std::min<std::size_t>(count - done, period - now.samples % period));
        const symbol_index before = now.samples / d_sps;
        feed(in + done, part, false);
        const auto symbols = int(now.samples / d_sps - before);
        send(before - delay(), symbols, to);
        to.next += symbols;
        d_made += symbols;
        done += part;
        if (now.samples % period == 0) {
            find_frames(false);
            now.merged.release(std::max<symbol_index>(now.samples / d_sps - delay(), 0));
        }
    }
    return to.next - first_item;
}

template <class T>
std::size_t framed_kernel<T>::peek(const T* in, int count, destination to) {
    if (!d_layout) {
        return engine::peek(in, count, to);
    }
    stream& now = *d_stream;
    feed(in, count, true);
    find_frames(true);
    const symbol_index first = now.samples / d_sps - delay();
    now.peeked = int(now.blind.end() - first);
    send(first, now.peeked, to);
    return now.peeked;
}

template class framed_kernel<float>;
template class framed_kernel<cfloat>;

} // namespace gr::correntropy::dsp
