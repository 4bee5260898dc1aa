// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/messages.h"

#include <gnuradio/correntropy/packet.h>

namespace gr::correntropy {

inline const pmt::pmt_t& packets_port() {
    static const pmt::pmt_t name = pmt::intern("packets");
    return name;
}

inline const pmt::pmt_t& frame_key() {
    static const pmt::pmt_t key = pmt::intern("frame");
    return key;
}

/// The value of a frame's tag.
inline pmt::pmt_t frame_readings(const packet& found) {
    pmt::pmt_t readings = pmt::make_dict();
    put(readings, "level", pmt::from_double(found.level));
    put(readings, "mer", pmt::from_double(found.mer));
    put(readings, "offset", pmt::from_double(found.offset));
    return readings;
}

/// The asynchronous decoder makes a byte of 48 times its input, and wraps round past 2.66.
inline std::vector<float> for_decoder(std::vector<float> bits) {
    constexpr float scale = 0.25F;
    constexpr float limit = 2.6F;
    for (float& bit : bits) {
        bit = std::clamp(scale * bit, -limit, limit);
    }
    return bits;
}

/// The soft bits as gnuradio.fec's asynchronous decoder takes them, with the packet as metadata.
inline pmt::pmt_t as_pdu(const packet& found, bool is_complex) {
    std::vector<float> reals(is_complex ? 0 : found.symbols.size());
    std::transform(found.symbols.begin(), found.symbols.begin() + std::ptrdiff_t(reals.size()),
                   reals.begin(), dsp::as_sample<float>);
    pmt::pmt_t metadata = frame_readings(found);
    put(metadata, "place", pmt::from_uint64(found.place));
    put(metadata, "symbols", is_complex ? to_pmt(found.symbols) : to_pmt(reals));
    put(metadata, "bits", to_pmt(found.bits));
    return pmt::cons(metadata, to_pmt(for_decoder(found.bits)));
}

} // namespace gr::correntropy
