// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frames/frame_layout.h"

#include "dsp/core/checks.h"

#include <tuple>

namespace gr::correntropy::dsp {
namespace {

// Scattered known symbols are gathered up to this many, since a wide anchor is slow to search for.
constexpr int ample_known = 32;
// Over a longer run, the clock's error would part the samples from the symbols.
constexpr int longest_run = 96;
constexpr int echo_reach = 16;
constexpr float least_likeness = 0.15F;
constexpr std::size_t most_aliases = 4;
// Against the constellation's largest point.
constexpr float largest_known = 10;

bool is_unknown(cfloat symbol) { return std::isnan(symbol.real()) || std::isnan(symbol.imag()); }

} // namespace

frame_layout::frame_layout(const signal& given, const signal_format& format)
    : d_set(format), d_alternates(format.kind == keying::offset && given.size() % 2 == 1) {
    if (given.size() > longest) {
        refuse("frame must hold at most ", longest, " symbols, got ", given.size());
    }
    const float limit = largest_known * (d_set.symbols.points.peak() + std::abs(d_set.centre));
    for (int k = 0; k < int(given.size()); ++k) {
        const bool unknown = is_unknown(given[k]);
        const cfloat symbol = unknown ? cfloat(NAN, NAN) : given[k] / d_set.symbols.scale;
        if (unknown) {
            d_payload.push_back(k);
        } else if (!(std::abs(symbol) <= limit)) {
            refuse("frame must be on the constellation's scale, with NaN for each unknown symbol, "
                   "but symbol ",
                   k, " is ", given[k]);
        } else if (d_set.real && format.kind != keying::offset && symbol.imag() != 0) {
            refuse("frame must be real for this signal, but symbol ", k, " is ", given[k]);
        }
        if (format.kind == keying::offset) {
            const auto gain = float(k % 2 == 0 ? M_SQRT2 : -M_SQRT2);
            d_symbols.insert(d_symbols.end(), {gain * symbol.real(), gain * symbol.imag()});
        } else {
            d_symbols.push_back(symbol);
        }
    }
    choose_anchor();
    if (d_known_in_anchor < fewest_known) {
        refuse("frame must have at least ", fewest_known, " known symbols other than 0 within ",
               widest_anchor, ", got ", d_known_in_anchor);
    }
    find_aliases();
}

void frame_layout::find_aliases() {
    const auto match = [this](int shift) {
        cfloat sum = 0;
        for (symbol_index k = d_anchor.first; k < d_anchor.end; ++k) {
            const cfloat other = k >= shift && k - shift < size() ? d_symbols[k - shift] : 0;
            const cfloat product = (d_symbols[k] - d_set.centre) * std::conj(other - d_set.centre);
            sum += usable(product) ? product : 0;
        }
        return power(sum);
    };
    for (int shift = -d_match_reach; shift <= d_match_reach; ++shift) {
        if (const float likeness = match(shift) / match(0);
            shift != 0 && likeness > least_likeness) {
            d_aliases.push_back({shift, likeness});
        }
    }
    std::stable_sort(d_aliases.begin(), d_aliases.end(),
                     [](alias a, alias b) { return a.likeness > b.likeness; });
    d_aliases.resize(std::min(d_aliases.size(), most_aliases));
}

/// The last of the longest runs if that is ample, since a sync word follows its preamble. Otherwise
/// the shortest stretch that has as many known symbols as are wanted, or as can be had.
void frame_layout::choose_anchor() {
    std::vector<int> places;
    for (int k = 0; k < size(); ++k) {
        if (power(d_symbols[k]) > 0) {
            places.push_back(k);
        }
    }
    const int count = int(places.size());
    int longest_seen = 0;
    for (int last = 0, run = 0; last < count; ++last) {
        run = last > 0 && places[last] == places[last - 1] + 1 ? run + 1 : 1;
        int known = std::min(std::max(run, ample_known), std::min(last + 1, longest_run));
        while (places[last] - places[last + 1 - known] >= widest_anchor) {
            --known;
        }
        const symbol_range stretch{places[last + 1 - known], places[last] + 1};
        const auto rank = [](int symbols, symbol_range range, int its_run) {
            return std::tuple(symbols, -range.size(), its_run);
        };
        if (rank(known, stretch, run) > rank(d_known_in_anchor, d_anchor, longest_seen)) {
            d_anchor = stretch;
            d_known_in_anchor = known;
            longest_seen = run;
        }
    }
    d_match_reach =
        std::min(std::max({longest_seen, d_anchor.size(), echo_reach}), std::max(size() / 2, 1));
}

} // namespace gr::correntropy::dsp
