// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/correntropy/constellations.h>

#include "dsp/core/checks.h"

#include <cctype>
#include <utility>

namespace gr::correntropy {
namespace {

using points = std::vector<gr_complex>;

points unit_power(points all) {
    double total = 0;
    for (const gr_complex point : all) {
        total += std::norm(point);
    }
    for (gr_complex& point : all) {
        point *= float(std::sqrt(double(all.size()) / total));
    }
    return all;
}

points pam(int order) {
    points all;
    for (int level = 1 - order; level < order; level += 2) {
        all.emplace_back(float(level));
    }
    return all;
}

/// A square of `side` levels less a square of `corner` levels at each corner.
points qam(int side, int corner = 0) {
    const auto inner = float(side - 2 * corner);
    points all;
    for (const gr_complex re : pam(side)) {
        for (const gr_complex im : pam(side)) {
            if (std::abs(re) < inner || std::abs(im) < inner) {
                all.emplace_back(re.real(), im.real());
            }
        }
    }
    return unit_power(all);
}

struct ring {
    int count;
    double radius;
    double offset; // of the first point, in steps round the ring
};

points rings(const std::vector<ring>& layout) {
    points all;
    for (const ring& one : layout) {
        for (int k = 0; k < one.count; ++k) {
            all.emplace_back(std::polar(one.radius, 2 * M_PI * (k + one.offset) / one.count));
        }
    }
    return unit_power(all);
}

// The APSK radii are DVB-S2's for code rate 3/4.
const std::vector<std::pair<std::string, points>>& catalogue() {
    static const std::vector<std::pair<std::string, points>> all = {
        {"bpsk", pam(2)},
        {"2pam", pam(2)},
        {"4pam", pam(4)},
        {"8pam", pam(8)},
        {"16pam", pam(16)},
        {"qpsk", qam(2)},
        {"8psk", rings({{8, 1, 0.5}})},
        {"16psk", rings({{16, 1, 0.5}})},
        {"16qam", qam(4)},
        {"32qam", qam(6, 1)},
        {"64qam", qam(8)},
        {"128qam", qam(12, 2)},
        {"256qam", qam(16)},
        {"16apsk", rings({{4, 1, 0.5}, {12, 2.85, 0.5}})},
        {"32apsk", rings({{4, 1, 0.5}, {12, 2.84, 0.5}, {16, 5.27, 0}})},
    };
    return all;
}

} // namespace

std::vector<std::string> constellation_names() {
    std::vector<std::string> names;
    for (const auto& entry : catalogue()) {
        names.push_back(entry.first);
    }
    return names;
}

std::vector<gr_complex> constellation_points(const std::string& name) {
    std::string key;
    for (const unsigned char letter : name) {
        if (letter != '-' && letter != '_' && letter != ' ') {
            key += char(std::tolower(letter));
        }
    }
    std::string known;
    for (const auto& entry : catalogue()) {
        if (entry.first == key) {
            return entry.second;
        }
        known += (known.empty() ? "" : ", ") + entry.first;
    }
    dsp::refuse("constellation \"", name, "\" is unknown; the names are ", known);
}

} // namespace gr::correntropy
