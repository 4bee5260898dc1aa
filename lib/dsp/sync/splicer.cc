// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/splicer.h"

#include "dsp/frontend/fourier.h"

namespace gr::correntropy::dsp {
namespace {

// Noise over the signal's power: the least that is cut out if it lasts, and the least that always
// is.
constexpr float harmful = 0.04F;
constexpr float drowning = 2;
// The matched filter spreads a burst by this many symbols.
constexpr double spread = 1;
constexpr double shortest_gap = 2; // symbols between two bursts

/// The stretches of noise from `start` on that are worth cutting out of a signal of this power.
std::vector<interval> bursts_of(const std::deque<blemish>& blemishes, double start, float level) {
    std::vector<interval> found;
    bool drowns = false;
    const auto close = [&] {
        if (!found.empty() && !std::exchange(drowns, false) &&
            found.back().length() <= splicer::margin) {
            found.pop_back();
        }
    };
    for (const blemish& one : blemishes) {
        if (!one.is_noise || one.time <= start || one.power <= harmful * level) {
            continue;
        }
        if (found.empty() || one.time - spread > found.back().end + shortest_gap) {
            close();
            found.push_back({one.time - spread, 0});
        }
        found.back().end = one.time + spread;
        drowns = drowns || one.power > drowning * level;
    }
    close();
    return found;
}

} // namespace

std::pair<const cfloat*, int> splicer::cut(const cfloat* y, std::int64_t first, int symbols,
                                           const std::deque<blemish>& blemishes, double offset) {
    const auto start = double(first - margin);
    const auto is_here = [start](const blemish& one) { return one.is_noise && one.time > start; };
    const std::size_t earlier_cuts = d_cuts.size();
    if (std::any_of(blemishes.begin(), blemishes.end(), is_here)) {
        for (const interval& burst :
             bursts_of(blemishes, start, noise_floor(powers({y, y + 2 * symbols})))) {
            const stretch within{
                std::max<std::int64_t>(std::llround(burst.start), first),
                std::min<std::int64_t>(std::llround(burst.end) + 1, first + symbols)};
            if (within.first < within.end) {
                d_cuts.push_back(within);
            }
        }
    }
    if (d_cuts.size() == earlier_cuts && d_phase == 0) {
        return {y, symbols};
    }

    d_kept.resize(2 * symbols);
    int kept = 0;
    std::int64_t next = first;
    const auto keep_until = [&](std::int64_t end) {
        stream_ops::mix(y + 2 * (next - first), int(2 * (end - next)), {-d_phase},
                        d_kept.data() + 2 * kept);
        kept += int(end - next);
    };
    for (std::size_t n = earlier_cuts; n < d_cuts.size(); ++n) {
        keep_until(d_cuts[n].first);
        next = d_cuts[n].end;
        d_phase = wrapped(d_phase + offset * double(next - d_cuts[n].first));
    }
    keep_until(first + symbols);
    return {d_kept.data(), kept};
}

void splicer::restore(symbol_queue& outputs) {
    for (; !d_cuts.empty() && d_cuts.front().first <= outputs.end(); d_cuts.pop_front()) {
        outputs.insert_erased(d_cuts.front().first, int(d_cuts.front().end - d_cuts.front().first));
    }
}

} // namespace gr::correntropy::dsp
