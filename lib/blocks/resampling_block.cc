// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/resampling_block.h"

#include "blocks/packet_messages.h"
#include "blocks/stream_ends.h"

namespace gr::correntropy {

resampling_block::resampling_block(double sps, int streams, const std::string& length_tag)
    : d_sps(sps), d_streams(streams),
      d_length_key(length_tag.empty() ? pmt::PMT_NIL : pmt::intern(length_tag)) {
    // The rate stays 1, since a small one would have the scheduler size the input's buffer by it.
    set_tag_propagation_policy(TPP_DONT);
}

bool resampling_block::start() {
    // A flowgraph that was only paused goes on with the same stream.
    if (std::exchange(d_ended, false)) {
        d_begun = false;
    }
    return block::start();
}

std::int64_t resampling_block::sendable() const {
    return d_packet_left > 0 ? 0 : std::int64_t(d_made.values.size()) - d_sent;
}

void resampling_block::forecast(int /*room*/, gr_vector_int& needed) {
    std::fill(needed.begin(), needed.end(), sendable() > 0 || input_ends_after(*this, 0) ? 0 : 1);
}

int resampling_block::general_work(int room, gr_vector_int& available,
                                   gr_vector_const_void_star& inputs,
                                   gr_vector_void_star& outputs) {
    const int readable = *std::min_element(available.begin(), available.end());
    const bool last = input_ends_after(*this, readable);
    const std::int64_t size = input_signature()->sizeof_stream_item(0);
    if (!std::exchange(d_made.wants_bits, int(outputs.size()) > 2 * d_streams)) {
        // The port may have been connected while items were waiting.
        d_made.bits.assign(d_made.wants_bits ? d_made.values.size() * bits_per_item() : 0, 0);
        d_made.catch_up_second();
    }
    std::int64_t taken = 0;
    int written = send(room, outputs);
    while (written == 0 && taken < readable) {
        const std::uint64_t offset = nitems_read(0) + taken;
        if (!d_begun || (d_in_packets && d_packet_left == 0)) {
            begin_packet(offset);
        }
        const std::int64_t count =
            std::min({readable - taken, d_in_packets ? d_packet_left : INT64_MAX,
                      std::int64_t(longest_read * d_sps) + 1});
        gr_vector_const_void_star rows = inputs;
        for (const void*& row : rows) {
            row = static_cast<const std::byte*>(row) + taken * size;
        }
        read(rows, count, offset);
        taken += count;
        if (d_in_packets && (d_packet_left -= count) == 0) {
            end_packet();
        }
        written = send(room, outputs);
    }
    if (last && written == 0 && !std::exchange(d_ended, true)) {
        end_packet();
        written = send(room, outputs);
    }
    consume_each(int(taken));
    return d_ended && written == 0 ? WORK_DONE : written;
}

void resampling_block::begin_packet(std::uint64_t offset) {
    std::vector<tag_t> tags;
    get_tags_in_range(tags, 0, offset, offset + 1, d_length_key);
    const std::int64_t length = tags.empty() ? 0 : length_in(tags.front().value);
    d_in_packets = length > 0 && double(length) <= longest_packet * d_sps;
    d_packet_left = d_in_packets ? length : 0;
    d_begun = true;
}

void resampling_block::read(const gr_vector_const_void_star& samples, std::int64_t count,
                            std::uint64_t offset) {
    if (d_marks_lost.exchange(false)) {
        d_marked.clear();
    }
    std::vector<tag_t> tags;
    get_tags_in_range(tags, 0, offset, offset + count);
    std::stable_sort(tags.begin(), tags.end(), tag_t::offset_compare);
    std::vector<std::size_t> marks;
    for (tag_t& tag : tags) {
        if (!d_in_packets || !pmt::eq(tag.key, d_length_key)) {
            marks.push_back(tag.offset - offset);
            d_marked.push_back(std::move(tag));
        }
    }
    take(samples, count, marks, d_made);
    place_tags();
}

void resampling_block::end_packet() {
    drain(d_made);
    place_tags();
    d_marked.clear(); // left only if there was no symbol to put them on
    d_packet_left = 0;
    if (d_in_packets && sendable() > 0) {
        tag_t length;
        length.key = d_length_key;
        length.value = pmt::from_long(sendable());
        length.srcid = alias_pmt();
        d_tags.emplace(d_sent, std::move(length));
    }
}

void resampling_block::place_tags() {
    using change = dsp::output_items::change;
    std::vector<packet> packets = std::exchange(d_made.packets, {});
    auto next_packet = packets.begin();
    for (const auto& [item, what] : std::exchange(d_made.events, {})) {
        tag_t tag;
        if (what == change::frame) {
            tag.key = frame_key();
            tag.value = frame_readings(d_packets.emplace_back(std::move(*next_packet++)));
            tag.srcid = alias_pmt();
        } else if (what != change::mark) {
            tag.key = d_lock_key;
            tag.value = pmt::from_bool(what == change::locked);
            tag.srcid = alias_pmt();
        } else if (d_marked.empty()) {
            continue;
        } else {
            tag = d_marked.front();
            d_marked.pop_front();
        }
        d_tags.emplace(item, std::move(tag));
    }
}

/// Writes one stream, whose symbols go to `port`.
void resampling_block::write(const dsp::output_items& made, std::size_t port, int count,
                             gr_vector_void_star& outputs) const {
    const gr_complex* const symbols = made.values.data() + d_sent;
    if (is_complex()) {
        std::copy_n(symbols, count, static_cast<gr_complex*>(outputs[port]));
    } else {
        std::transform(symbols, symbols + count, static_cast<float*>(outputs[port]),
                       dsp::as_sample<float>);
    }
    if ((port += d_streams) < outputs.size()) {
        std::copy_n(made.reliability.data() + d_sent, count, static_cast<float*>(outputs[port]));
    }
    if ((port += d_streams) < outputs.size()) {
        std::copy_n(made.bits.data() + d_sent * bits_per_item(), count * bits_per_item(),
                    static_cast<float*>(outputs[port]));
    }
}

int resampling_block::send(int room, gr_vector_void_star& outputs) {
    const auto count = int(std::min<std::int64_t>(sendable(), room));
    if (count == 0) {
        return 0;
    }
    write(d_made, 0, count, outputs);
    for (const dsp::output_items& other : d_made.second) {
        write(other, 1, count, outputs);
    }
    for (; !d_tags.empty() && d_tags.begin()->first < d_sent + count;
         d_tags.erase(d_tags.begin())) {
        auto& [item, tag] = *d_tags.begin();
        for (unsigned port = 0; port < outputs.size(); ++port) {
            tag.offset = nitems_written(port) + item - d_sent;
            add_item_tag(port, tag);
        }
    }
    for (; !d_packets.empty() && d_packets.front().place < d_sent + count; d_packets.pop_front()) {
        d_packets.front().place += std::int64_t(nitems_written(0)) - d_sent;
        message_port_pub(packets_port(), as_pdu(d_packets.front(), is_complex()));
    }
    d_sent += count;
    if (sendable() == 0) {
        d_made.clear();
        d_sent = 0;
    }
    return count;
}

} // namespace gr::correntropy
