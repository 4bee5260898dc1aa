// SPDX-License-Identifier: GPL-3.0-or-later
// Stream tags, moved by hand: declare_sample_delay also shifts the tags that a block reads, and
// a decimator's own policy rounds half up, onto the next symbol.
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/block_detail.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace gr::correntropy {

/// The tags on the next `count` items of input 0.
inline std::vector<tag_t> input_tags(block& owner, std::size_t count) {
    std::vector<tag_t> tags;
    const std::uint64_t first = owner.nitems_read(0);
    owner.detail()->get_tags_in_range(tags, 0, first, first + count, owner.unique_id());
    return tags;
}

/// Puts each tag on every output, at the item where the symbol it marked comes out.
inline void forward_tags(block& owner, const std::vector<tag_t>& tags, int sps, int delay) {
    for (tag_t tag : tags) {
        const std::uint64_t ahead = (tag.offset - owner.nitems_read(0)) / sps + delay;
        for (int port = 0; port < owner.detail()->noutputs(); ++port) {
            tag.offset = owner.nitems_written(port) + ahead;
            owner.detail()->add_item_tag(port, tag);
        }
    }
}

/// Where the tags named `key` lie, counted from the start of this buffer.
inline std::vector<std::int64_t> tag_positions(block& owner, const std::vector<tag_t>& tags,
                                               const pmt::pmt_t& key) {
    std::vector<std::int64_t> positions;
    for (const tag_t& tag : tags) {
        if (pmt::eq(tag.key, key)) {
            positions.push_back(std::int64_t(tag.offset - owner.nitems_read(0)));
        }
    }
    return positions;
}

} // namespace gr::correntropy
