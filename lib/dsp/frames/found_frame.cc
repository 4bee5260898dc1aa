// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frames/found_frame.h"

namespace gr::correntropy::dsp {

double found_frame::mer() const {
    double noise = 0;
    double weight = 0;
    for (std::size_t k = 0; k < symbols.values.size(); ++k) {
        const double share = power(symbols.reliability[k]) + 1e-6;
        noise += share * std::min(symbols.variance[k], most_noise);
        weight += share;
    }
    return -10 * std::log10(noise / weight);
}

double found_frame::level() const {
    return 10 * std::log10(excerpt{symbols.inputs}.mean_power() + 1e-60);
}

double found_frame::error(const frame_layout& layout) const {
    const symbol_set& set = layout.set();
    double total = 0;
    for (std::size_t k = 0; k < symbols.values.size(); ++k) {
        const cfloat value = symbols.values[k] / set.symbols.scale;
        const cfloat known = layout.at(symbol_index(k));
        const float miss = power(value - (usable(known) ? known : set.nearest(value)));
        total += symbols.locked[k] != 0 ? std::min(miss / power(set.spacing()), 1.0F) : 1;
    }
    return total / double(symbols.values.size());
}

packet found_frame::as_packet(const frame_layout& layout, const output_items& items) const {
    const std::size_t width = items.bits.size() / items.values.size();
    packet made{{}, {}, 0, level(), mer(), frequency};
    made.symbols.reserve(layout.payload().size());
    made.bits.reserve(layout.payload().size() * width);
    for (const int k : layout.payload()) {
        made.symbols.push_back(items.values[k]);
        made.bits.insert(made.bits.end(), &items.bits[k * width], &items.bits[k * width] + width);
    }
    return made;
}

found_frame followed_stretch(const path_follower& follower, symbol_range range, float sign,
                             const signal_format& format) {
    const path_profile& link = follower.link();
    found_frame made{{link.at.time_of(double(range.first)), link.at.time_of(double(range.end))},
                     symbol_queue(format.kind == keying::offset ? 2 : 1)};
    made.fading = follower.fading();
    made.frequency = link.at.frequency;
    made.clock_error = (format.staggered() ? 0.5 : 1) / link.at.period - 1;
    made.response = follower.response();
    made.snr = follower.snr();
    const float scale = sign * follower.set().symbols.scale;
    // A symbol is as reliable as its variance is near that which the mean level would give.
    const float usual = 4 * follower.usual_variance();
    for (symbol_index k = range.first; k < range.end; ++k) {
        const belief& symbol = follower.beliefs()[k];
        const bool seen = symbol.value_variance > 0;
        const float excess = std::max(symbol.value_variance - usual, 0.0F);
        const float reliability = 1 / (1 + excess / power(follower.set().spacing() / 4));
        made.symbols.push(scale * symbol.value, seen ? reliability : 0,
                          seen ? symbol.value_variance : no_limit, true, sign * symbol.input);
    }
    return made;
}

} // namespace gr::correntropy::dsp
