// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>

#include <algorithm>

namespace gr::correntropy {

/// The packet length in a tag's value; 0 if it is none.
inline std::int64_t length_in(const pmt::pmt_t& value) {
    if (pmt::is_uint64(value)) {
        return std::int64_t(pmt::to_uint64(value) & INT64_MAX);
    }
    return pmt::is_integer(value) ? std::max<std::int64_t>(pmt::to_long(value), 0) : 0;
}

/// Whether exactly `items` are left of all that one of the block's inputs will ever give.
inline bool input_ends_after(const block& reader, std::int64_t items) {
    for (int port = 0; port < reader.detail()->ninputs(); ++port) {
        const buffer_reader_sptr input = reader.detail()->input(port);
        const thread::scoped_lock hold(*input->mutex());
        if (input->done() && input->items_available() == items) {
            return true;
        }
    }
    return false;
}

} // namespace gr::correntropy
