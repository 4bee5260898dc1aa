// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frontend/signal_format.h"

#include "dsp/core/checks.h"

#include <gnuradio/correntropy/constellations.h>

#include <cctype>

namespace gr::correntropy::dsp {
namespace {

struct named_keying {
    const char* name;
    const char* constellation;
    keying kind;
};

constexpr named_keying keyings[] = {
    {"oqpsk", "qpsk", keying::offset},
    {"pi4qpsk", "qpsk", keying::quarter_turn},
    {"msk", "bpsk", keying::minimum_shift},
    {"gmsk", "bpsk", keying::minimum_shift},
};

} // namespace

std::vector<std::string> format_names() {
    std::vector<std::string> names = constellation_names();
    for (const named_keying& entry : keyings) {
        names.emplace_back(entry.name);
    }
    return names;
}

signal_format format_named(const std::string& name) {
    std::string key;
    for (const unsigned char letter : name) {
        key.append(std::isalnum(letter) != 0 ? 1 : 0, char(std::tolower(letter)));
    }
    std::string others;
    for (const named_keying& entry : keyings) {
        if (key == entry.name) {
            return {labelled_points(entry.constellation), entry.kind};
        }
        others += std::string(", ") + entry.name;
    }
    try {
        return {labelled_points(name)};
    } catch (const std::invalid_argument& unknown) {
        refuse(unknown.what(), others); // which ends with the names
    }
}

} // namespace gr::correntropy::dsp
