// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace gr::correntropy {

/// The flowgraph side of a block that makes one output of `sps` inputs, a fixed delay later.
///
/// Tags come out on the symbol that they marked, and whatever is held comes out when the input or
/// a packet ends. A stream counts as packets while its first item, and the item after each packet,
/// has a length tag. It then has no filler at its start. Length tags that do not tile the stream
/// were meant for another stage of the chain, and pass like any other tag.
class delaying_block : public virtual block {
public:
    bool start() override;
    void forecast(int room, gr_vector_int& needed) final;
    int general_work(int room, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star& outputs) final;

protected:
    /// An empty `length_tag` turns packets off.
    delaying_block(int sps, int delay, const std::string& length_tag);

    /// Turns `symbols` times sps samples into `symbols` items on each output.
    virtual void take(const void* samples, std::size_t symbols, gr_vector_void_star& outputs) = 0;
    /// Writes what is still to come if the stream ends after `count` more samples, fewer than sps.
    /// That is the delay, and one more item if count > 0. The stream itself goes on as before.
    virtual void peek(const void* samples, std::size_t count, gr_vector_void_star& outputs) = 0;
    /// Lets go of the input held, so that the next sample begins a new stream.
    virtual void end_stream() = 0;
    /// Shows each input tag, `ahead` samples before take() gets its sample.
    virtual void notice(const tag_t& /*tag*/, std::int64_t /*ahead*/) {}

    /// Tags the output `item` of the take() or peek() that is running. Returns its offset.
    std::int64_t tag_output(std::size_t item, const pmt::pmt_t& key, const pmt::pmt_t& value);

private:
    using bytes = std::vector<std::byte>;

    /// What one call of general_work() has left to read, and has written.
    struct buffers {
        const std::byte* input;
        std::int64_t available;
        std::uint64_t offset; // of `input`, as tags count
        gr_vector_void_star& outputs;
        std::int64_t room;
        std::int64_t written;
    };

    /// Outputs are counted from the first that the stream made, filler included.
    struct stream {
        bool begun = false;
        bool in_packets = false;
        std::int64_t packet_left = 0; // samples
        std::int64_t made = 0;        // outputs that take() has made
        std::int64_t sent = 0;        // outputs that have left or been skipped
        bytes unfinished;             // the samples of a symbol that is not yet complete
        std::vector<bytes> backlog;   // from peek(), by port
        std::int64_t backlog_end = 0;
        std::multimap<std::int64_t, tag_t> tags;
    };

    std::int64_t input_size() const;
    std::int64_t output_size(std::size_t port) const;
    std::int64_t unfinished_samples() const;

    void begin_packet(buffers& io);
    void read(buffers& io);
    void move_tags(const buffers& io, std::int64_t count);
    void run(const std::byte* samples, std::int64_t symbols, buffers& io);
    void hold_rest(std::size_t ports);
    void send_backlog(buffers& io);
    void send(std::int64_t items, buffers& io);

    std::int64_t d_sps;
    std::int64_t d_delay;
    pmt::pmt_t d_length_key;
    stream d_stream;
    bool d_ended = false;
    std::int64_t d_written = 0; // outputs of all streams
};

} // namespace gr::correntropy
