// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "convert.h"

#include <gnuradio/correntropy/packet.h>

namespace gr::correntropy::bindings {

inline constexpr const char* packets_doc =
    "The packets that process() and flush() have found since the last call.";

/// A block's packets(), as objects of the Python class.
template <class Out, class Block>
py::list packets_of(Block& block) {
    const py::object make = py::module_::import("gnuradio.correntropy.frames").attr("Packet");
    const int width = unlocked([&] { return block.bits_per_symbol(); });
    py::list all;
    for (packet& found : unlocked([&] { return block.packets(); })) {
        const py::object symbols = adopted(std::move(found.symbols));
        all.append(make(std::is_same_v<Out, float> ? symbols.attr("real").attr("copy")() : symbols,
                        adopted(std::move(found.bits)).attr("reshape")(-1, width), found.place,
                        found.level, found.mer, found.offset));
    }
    return all;
}

} // namespace gr::correntropy::bindings
