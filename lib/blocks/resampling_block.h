// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/output_items.h"

#include <gnuradio/block.h>

#include <atomic>
#include <deque>
#include <map>

namespace gr::correntropy {

/// The flowgraph side of a block whose outputs come at no fixed rate or delay.
///
/// Tags come out on the symbol that they marked, and whatever is held comes out when the input
/// ends. Packets are recognised as in delaying_block. Each is a stream of its own, and leaves
/// whole, since only then is its length known.
class resampling_block : public virtual block {
public:
    /// Longer packets pass as a plain stream, so that memory stays bounded.
    static constexpr double longest_packet = 1 << 20; // outputs

    bool start() override;
    void forecast(int room, gr_vector_int& needed) final;
    int general_work(int room, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star& outputs) final;

protected:
    /// `sps` inputs give about one output. An empty `length_tag` turns packets off. The ports are
    /// each stream's symbols, then their reliability, then their bits. Tags are read from the first
    /// input.
    resampling_block(double sps, int streams, const std::string& length_tag);

    /// Appends the outputs that these samples complete, with a `mark` event, sooner or later, for
    /// each of the indices `marks`.
    virtual void take(const gr_vector_const_void_star& samples, std::size_t count,
                      const std::vector<std::size_t>& marks, dsp::output_items& out) = 0;
    /// Ends the stream, and appends the rest.
    virtual void drain(dsp::output_items& out) = 0;
    double sps() const { return d_sps; }
    /// The marks that were asked for will never come. Safe from any thread.
    void forget_marks() { d_marks_lost = true; }

private:
    static constexpr double longest_read = 1 << 15; // in outputs

    std::int64_t bits_per_item() const {
        return output_signature()->sizeof_stream_item(2 * d_streams) / int(sizeof(float));
    }
    bool is_complex() const { return output_signature()->sizeof_stream_item(0) != sizeof(float); }
    std::int64_t sendable() const;
    void read(const gr_vector_const_void_star& samples, std::int64_t count, std::uint64_t offset);
    void begin_packet(std::uint64_t offset);
    void end_packet();
    void place_tags();
    void write(const dsp::output_items& made, std::size_t port, int count,
               gr_vector_void_star& outputs) const;
    int send(int room, gr_vector_void_star& outputs);

    double d_sps;
    int d_streams;
    pmt::pmt_t d_length_key;
    const pmt::pmt_t d_lock_key = pmt::intern("locked");
    bool d_begun = false;
    bool d_ended = false;
    bool d_in_packets = false;
    std::int64_t d_packet_left = 0; // samples

    dsp::output_items d_made;
    std::int64_t d_sent = 0;                   // of those
    std::deque<tag_t> d_marked;                // input tags that wait for their symbol
    std::multimap<std::int64_t, tag_t> d_tags; // by item of d_made
    std::deque<packet> d_packets;              // placed the same way
    std::atomic<bool> d_marks_lost = false;
};

} // namespace gr::correntropy
