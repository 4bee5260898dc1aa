// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/delaying_block.h"

#include "blocks/stream_ends.h"

#include <algorithm>
#include <cstring>

namespace gr::correntropy {

delaying_block::delaying_block(int sps, int delay, const std::string& length_tag)
    : d_sps(sps), d_delay(delay),
      d_length_key(length_tag.empty() ? pmt::PMT_NIL : pmt::intern(length_tag)) {
    set_relative_rate(1, sps);
    // declare_sample_delay would also shift the tags that the block reads, and the scheduler's own
    // policy rounds half up, onto the next symbol.
    set_tag_propagation_policy(TPP_DONT);
}

bool delaying_block::start() {
    // A flowgraph that was only paused goes on with the same stream.
    if (d_ended) {
        d_stream = {};
        d_ended = false;
    }
    return block::start();
}

std::int64_t delaying_block::input_size() const { return input_signature()->sizeof_stream_item(0); }

std::int64_t delaying_block::output_size(std::size_t port) const {
    return output_signature()->sizeof_stream_item(int(port));
}

std::int64_t delaying_block::unfinished_samples() const {
    return std::int64_t(d_stream.unfinished.size()) / input_size();
}

void delaying_block::forecast(int /*room*/, gr_vector_int& needed) {
    needed[0] = d_stream.sent < d_stream.backlog_end || input_ends_after(*this, 0) ? 0 : 1;
}

int delaying_block::general_work(int room, gr_vector_int& available,
                                 gr_vector_const_void_star& inputs, gr_vector_void_star& outputs) {
    buffers io{
        static_cast<const std::byte*>(inputs[0]), available[0], nitems_read(0), outputs, room, 0};
    const bool last = input_ends_after(*this, available[0]);
    send_backlog(io);
    while (io.written < room && io.available > 0) {
        if (!d_stream.begun || (d_stream.in_packets && d_stream.packet_left == 0)) {
            begin_packet(io);
        }
        read(io);
        send_backlog(io);
    }
    if (last && io.written < room && !d_ended) {
        d_ended = true;
        if (d_stream.begun && (!d_stream.in_packets || d_stream.packet_left > 0)) {
            hold_rest(outputs.size());
        }
        end_stream();
        send_backlog(io);
    }
    consume_each(int(available[0] - io.available));
    return d_ended && io.written == 0 ? WORK_DONE : int(io.written);
}

/// Decides whether a packet begins at the next sample.
void delaying_block::begin_packet(buffers& io) {
    std::vector<tag_t> tags;
    get_tags_in_range(tags, 0, io.offset, io.offset + 1, d_length_key);
    d_stream.packet_left = tags.empty() ? 0 : length_in(tags.front().value);
    d_stream.in_packets = d_stream.packet_left > 0;
    if (d_stream.in_packets && !d_stream.begun) {
        d_stream.sent = d_delay;
    }
    d_stream.begun = true;
    // Each packet starts on a symbol of its own.
    if (d_stream.in_packets && !d_stream.unfinished.empty()) {
        bytes& symbol = d_stream.unfinished;
        while (unfinished_samples() < d_sps) {
            symbol.insert(symbol.end(), io.input, io.input + input_size());
        }
        run(symbol.data(), 1, io);
        symbol.clear();
    }
}

/// Reads as far as the input, the room for output and the packet allow.
void delaying_block::read(buffers& io) {
    std::int64_t count =
        std::min(io.available, (io.room - io.written) * d_sps - unfinished_samples());
    count = d_stream.in_packets ? std::min(count, d_stream.packet_left) : count;
    move_tags(io, count);

    const std::byte* next = io.input;
    const std::byte* const end = next + count * input_size();
    const std::int64_t symbol_size = d_sps * input_size();
    bytes& unfinished = d_stream.unfinished;
    if (!unfinished.empty()) {
        const std::int64_t part =
            std::min(symbol_size - std::int64_t(unfinished.size()), end - next);
        unfinished.insert(unfinished.end(), next, next + part);
        next += part;
        if (unfinished_samples() == d_sps) {
            run(unfinished.data(), 1, io);
            unfinished.clear();
        }
    }
    const std::int64_t symbols = (end - next) / symbol_size;
    run(next, symbols, io);
    unfinished.insert(unfinished.end(), next + symbols * symbol_size, end);

    io.input = end;
    io.available -= count;
    io.offset += count;
    if (d_stream.in_packets && (d_stream.packet_left -= count) == 0) {
        hold_rest(io.outputs.size());
    }
}

/// Queues the tags of the next `count` samples for the outputs.
void delaying_block::move_tags(const buffers& io, std::int64_t count) {
    std::vector<tag_t> tags;
    get_tags_in_range(tags, 0, io.offset, io.offset + count);
    for (tag_t& tag : tags) {
        const std::int64_t ahead = std::int64_t(tag.offset - io.offset) + unfinished_samples();
        notice(tag, ahead);
        if (d_stream.in_packets && pmt::eq(tag.key, d_length_key) && length_in(tag.value) > 0) {
            tag.value = pmt::from_long((length_in(tag.value) - 1) / d_sps + 1);
        }
        d_stream.tags.emplace(d_stream.made + ahead / d_sps + d_delay, std::move(tag));
    }
}

std::int64_t delaying_block::tag_output(std::size_t item, const pmt::pmt_t& key,
                                        const pmt::pmt_t& value) {
    tag_t tag;
    tag.key = key;
    tag.value = value;
    tag.srcid = alias_pmt();
    d_stream.tags.emplace(d_stream.made + std::int64_t(item), std::move(tag));
    return d_written +
           std::max<std::int64_t>(d_stream.made + std::int64_t(item) - d_stream.sent, 0);
}

/// Makes outputs, and sends those that did not already leave at the end of a packet.
void delaying_block::run(const std::byte* samples, std::int64_t symbols, buffers& io) {
    if (symbols == 0) {
        return;
    }
    gr_vector_void_star places = io.outputs;
    for (std::size_t port = 0; port < places.size(); ++port) {
        places[port] = static_cast<std::byte*>(places[port]) + io.written * output_size(port);
    }
    take(samples, symbols, places);
    d_stream.made += symbols;
    const std::int64_t fresh = std::max<std::int64_t>(d_stream.made - d_stream.sent, 0);
    for (std::size_t port = 0; fresh < symbols && port < places.size(); ++port) {
        auto* const place = static_cast<std::byte*>(places[port]);
        std::memmove(place, place + (symbols - fresh) * output_size(port),
                     fresh * output_size(port));
    }
    send(fresh, io);
}

/// Fills the backlog with the outputs of all the samples read so far.
void delaying_block::hold_rest(std::size_t ports) {
    const std::int64_t items = d_delay + (d_stream.unfinished.empty() ? 0 : 1);
    d_stream.backlog.resize(ports);
    gr_vector_void_star places;
    for (std::size_t port = 0; port < ports; ++port) {
        d_stream.backlog[port].resize(items * output_size(port));
        places.push_back(d_stream.backlog[port].data());
    }
    peek(d_stream.unfinished.data(), unfinished_samples(), places);
    d_stream.backlog_end = d_stream.made + items;
}

void delaying_block::send_backlog(buffers& io) {
    const std::int64_t left = d_stream.backlog_end - d_stream.sent;
    if (left <= 0) {
        return;
    }
    const std::int64_t items = std::min(left, io.room - io.written);
    // A port may have been connected since the backlog was filled.
    d_stream.backlog.resize(io.outputs.size());
    for (std::size_t port = 0; port < io.outputs.size(); ++port) {
        bytes& held = d_stream.backlog[port];
        const std::int64_t size = output_size(port);
        held.resize(std::max<std::size_t>(held.size(), left * size));
        std::copy_n(held.end() - left * size, items * size,
                    static_cast<std::byte*>(io.outputs[port]) + io.written * size);
    }
    send(items, io);
}

/// Counts the next outputs as written, and puts their tags on them.
void delaying_block::send(std::int64_t items, buffers& io) {
    auto& tags = d_stream.tags;
    for (; items > 0 && !tags.empty() && tags.begin()->first < d_stream.sent + items;
         tags.erase(tags.begin())) {
        auto& [position, tag] = *tags.begin();
        for (unsigned port = 0; port < io.outputs.size(); ++port) {
            tag.offset = nitems_written(port) + io.written +
                         std::max<std::int64_t>(position - d_stream.sent, 0);
            add_item_tag(port, tag);
        }
    }
    d_stream.sent += items;
    d_written = std::int64_t(nitems_written(0)) + io.written + items;
    io.written += items;
}

} // namespace gr::correntropy
