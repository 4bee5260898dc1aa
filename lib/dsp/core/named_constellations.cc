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

unsigned gray(unsigned index) { return index ^ index >> 1U; }

/// Ascending levels, or the points of a ring in turn.
points along_gray_code(const points& all) {
    points ordered(all.size());
    for (unsigned index = 0; index < all.size(); ++index) {
        ordered[gray(index)] = all[index];
    }
    return ordered;
}

/// The high bits choose I and the low bits Q, as in IEEE 802.11. A cross is a rectangle whose outer
/// columns are moved to the top and the bottom, which keeps nearly all neighbours one bit apart.
points gray_qam(int columns, int rows) {
    const auto quarter = float(rows) / 2;
    points all;
    for (const gr_complex i : along_gray_code(pam(columns))) {
        for (const gr_complex q : along_gray_code(pam(rows))) {
            float re = std::abs(i);
            float im = std::abs(q);
            if (columns > rows && re > 3 * quarter) {
                re = im > quarter ? re - 2 * quarter : 4 * quarter - re;
                im = im > quarter ? 4 * quarter - im : im + 2 * quarter;
            }
            all.emplace_back(std::copysign(re, i.real()), std::copysign(im, q.real()));
        }
    }
    return unit_power(all);
}

points picked(const points& all, const std::vector<int>& indices) {
    points ordered;
    for (const int index : indices) {
        ordered.push_back(all[index]);
    }
    return ordered;
}

struct entry {
    std::string name;
    points listed;
    points labelled;
};

entry line_or_ring(const std::string& name, const points& all) {
    return {name, all, along_gray_code(all)};
}

entry apsk(const std::string& name, const std::vector<ring>& layout,
           const std::vector<int>& by_label) {
    return {name, rings(layout), picked(rings(layout), by_label)};
}

// The APSK labels are DVB-S2's, and the radii are its own for code rate 3/4.
const std::vector<entry>& catalogue() {
    static const std::vector<entry> all = {
        line_or_ring("bpsk", pam(2)),
        line_or_ring("2pam", pam(2)),
        line_or_ring("4pam", pam(4)),
        line_or_ring("8pam", pam(8)),
        line_or_ring("16pam", pam(16)),
        {"qpsk", qam(2), gray_qam(2, 2)},
        line_or_ring("8psk", rings({{8, 1, 0.5}})),
        line_or_ring("16psk", rings({{16, 1, 0.5}})),
        {"16qam", qam(4), gray_qam(4, 4)},
        {"32qam", qam(6, 1), gray_qam(8, 4)},
        {"64qam", qam(8), gray_qam(8, 8)},
        {"128qam", qam(12, 2), gray_qam(16, 8)},
        {"256qam", qam(16), gray_qam(16, 16)},
        apsk("16apsk", {{4, 1, 0.5}, {12, 2.85, 0.5}},
             {5, 14, 8, 11, 4, 15, 9, 10, 6, 13, 7, 12, 0, 3, 1, 2}),
        apsk("32apsk", {{4, 1, 0.5}, {12, 2.84, 0.5}, {16, 5.27, 0}},
             {5, 6, 14, 13, 8, 7, 11, 12, 17, 19, 30, 28, 22, 20, 25, 27,
              4, 0, 15, 3,  9, 1, 10, 2,  16, 18, 31, 29, 23, 21, 24, 26}),
    };
    return all;
}

const entry& find(const std::string& name) {
    std::string key;
    for (const unsigned char letter : name) {
        if (letter != '-' && letter != '_' && letter != ' ') {
            key += char(std::tolower(letter));
        }
    }
    std::string known;
    for (const entry& one : catalogue()) {
        if (one.name == key) {
            return one;
        }
        known += (known.empty() ? "" : ", ") + one.name;
    }
    dsp::refuse("constellation \"", name, "\" is unknown; the names are ", known);
}

} // namespace

std::vector<std::string> constellation_names() {
    std::vector<std::string> names;
    for (const entry& one : catalogue()) {
        names.push_back(one.name);
    }
    return names;
}

std::vector<gr_complex> constellation_points(const std::string& name) { return find(name).listed; }

std::vector<gr_complex> labelled_points(const std::string& name) { return find(name).labelled; }

} // namespace gr::correntropy
