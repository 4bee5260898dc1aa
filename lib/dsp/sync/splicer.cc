// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/splicer.h"

#include "dsp/frontend/fourier.h"

namespace gr::correntropy::dsp {
namespace {

// Noise over the signal's power: the least that is cut out if it lasts, and the least that always is.
constexpr float harmful = 0.04F;
constexpr float drowning = 2;
// The matched filter spreads a burst by this many symbols.
constexpr double spread = 1;

} // namespace

std::pair<const cfloat*, int> splicer::cut(const cfloat* y, std::int64_t first, int symbols,
                                           const std::deque<blemish>& blemishes, double offset) {
    const auto is_here = [&](const blemish& one) {
        return one.is_noise && one.time > double(first - margin);
    };
    const std::size_t earlier_cuts = d_cuts.size();
    if (std::any_of(blemishes.begin(), blemishes.end(), is_here)) {
        const float level = noise_floor(powers({y, y + 2 * symbols}));
        std::optional<interval> burst;
        float loudest = 0;
        const auto close = [&] {
            const stretch within{std::max<std::int64_t>(std::llround(burst->start), first),
                                 std::min<std::int64_t>(std::llround(burst->end) + 1, first + symbols)};
            if ((burst->length() > margin || loudest > drowning * level) && within.first < within.end) {
                d_cuts.push_back(within);
            }
            burst.reset();
            loudest = 0;
        };
        for (const blemish& one : blemishes) {
            if (is_here(one) && one.power > harmful * level) {
                if (burst && one.time - spread > burst->end + 2) {
                    close();
                }
                burst = {burst ? burst->start : one.time - spread, one.time + spread};
                loudest = std::max(loudest, one.power);
            }
        }
        if (burst) {
            close();
        }
    }
    if (d_cuts.size() == earlier_cuts && d_phase == 0) {
        return {y, symbols};
    }

    d_kept.resize(2 * symbols);
    int kept = 0;
    std::int64_t next = first;
    const auto keep_until = [&](std::int64_t end) {
        stream_ops::mix(y + 2 * (next - first), int(2 * (end - next)), {-d_phase}, d_kept.data() + 2 * kept);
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
