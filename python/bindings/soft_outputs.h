// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "convert.h"

namespace gr::correntropy::bindings {

/// The arrays that process() and flush() return beside the symbols, if they are asked for.
class soft_outputs {
public:
    /// No soft bits are wanted if `bits_per_symbol` is 0.
    soft_outputs(bool with_reliability, int bits_per_symbol)
        : d_rated(with_reliability), d_width(bits_per_symbol) {}

    void make_room(py::ssize_t symbols) {
        d_reliability = array<float>(d_rated ? symbols : 0);
        d_bits = array<float>({symbols, d_width});
    }

    // These two need no GIL.
    float* reliability() { return d_rated ? d_reliability.mutable_data() : nullptr; }
    float* bits() { return d_width > 0 ? d_bits.mutable_data() : nullptr; }

    /// The symbols alone, or a tuple that starts with them.
    py::object after(const py::array& symbols) {
        py::list all;
        all.append(symbols);
        if (d_rated) {
            d_reliability.resize({symbols.size()});
            all.append(d_reliability);
        }
        if (d_width > 0) {
            d_bits.resize({symbols.size(), d_width});
            all.append(d_bits);
        }
        return all.size() > 1 ? py::object(py::tuple(all)) : py::object(symbols);
    }

private:
    bool d_rated;
    py::ssize_t d_width;
    array<float> d_reliability;
    array<float> d_bits;
};

} // namespace gr::correntropy::bindings
