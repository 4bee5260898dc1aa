// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frames/slip_mender.h"

namespace gr::correntropy::dsp {
namespace {

// In nats. A slip takes at least four known symbols to prove.
constexpr float slip_cost = 14;
constexpr float dearest_miss = 4;

/// The likeliest of `turns` for each of the `known` symbols, by Viterbi's algorithm.
std::vector<int> likeliest_turns(const frame_layout& layout, const symbol_queue& symbols,
                                 const std::vector<int>& known, const signal& turns) {
    const symbol_set& set = layout.set();
    const std::size_t count = turns.size();
    std::vector<float> costs(count);
    std::vector<int> before(known.size() * count);
    const auto best = [&] {
        return int(std::min_element(costs.begin(), costs.end()) - costs.begin());
    };
    for (std::size_t n = 0; n < known.size(); ++n) {
        const int k = known[n];
        const int leader = best();
        const float slipped = costs[leader] + slip_cost;
        const cfloat value = symbols.values[k] / set.symbols.scale - set.centre;
        const float precision = set.half_dimensions() / (symbols.variance[k] + least_noise);
        for (std::size_t m = 0; m < count; ++m) {
            before[n * count + m] = costs[m] > slipped ? leader : int(m);
            const float miss = precision * power(value * turns[m] + set.centre - layout.at(k));
            costs[m] = std::min(costs[m], slipped) + std::min(dearest_miss, miss);
        }
    }
    std::vector<int> chosen(known.size());
    for (int n = int(known.size()) - 1, m = best(); n >= 0; --n) {
        chosen[n] = m;
        m = before[n * count + m];
    }
    return chosen;
}

} // namespace

void mend_slips(const frame_layout& layout, symbol_queue& symbols) {
    signal turns(layout.set().symmetry());
    for (std::size_t m = 0; m < turns.size(); ++m) {
        turns[m] = layout.set().turn(double(m));
    }
    std::vector<int> known;
    for (int k = 0; k < layout.size(); ++k) {
        if (usable(layout.at(k))) {
            known.push_back(k);
        }
    }
    const std::vector<int> chosen = likeliest_turns(layout, symbols, known, turns);
    if (std::equal(chosen.begin() + 1, chosen.end(), chosen.begin())) {
        return;
    }
    const cfloat centre = layout.set().symbols.centre;
    for (int k = 0, n = 0; k < layout.size(); ++k) {
        const int last = int(known.size()) - 1;
        n += int(n < last && k == known[n + 1]);
        const bool slips = n < last && k > known[n] && chosen[n] != chosen[n + 1];
        const bool is_later = slips && 2 * k > known[n] + known[n + 1];
        symbols.values[k] =
            (symbols.values[k] - centre) * turns[chosen[n + int(is_later)]] + centre;
        if (slips) {
            symbols.reliability[k] = 0;
            symbols.variance[k] = no_limit;
        }
    }
}

} // namespace gr::correntropy::dsp
