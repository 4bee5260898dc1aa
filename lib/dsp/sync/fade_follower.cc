// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/fade_follower.h"

#include "dsp/core/median.h"
#include "dsp/survey/carrier_fit.h"

#include <numeric>

namespace gr::correntropy::dsp {
namespace {

constexpr int block = 32; // symbols
constexpr int stretch = 256;
constexpr int fewest_blocks = 12;
// A level fades if it usually changes by this share over this many blocks. Noise changes by 0.08.
constexpr float least_change = 0.125F;
constexpr int change_lag = 6;
// The fit starts from one of the strongest blocks, with the carrier of the blocks round it.
constexpr int most_starts = 3;
constexpr int carrier_blocks = 4;
constexpr double first_spread = 5e-4;
// The signal is still there once the symbols have given this evidence, and something else is there
// once they have given that, in nats.
constexpr float proof = 20;
constexpr float refutation = -40;
// At the mean level the points must stand this far apart, as half their spacing squared over the
// noise. With less, a denser constellation could pass for this one.
constexpr float least_separation = 6;
// A sparser one uses no more than half of the points.
constexpr double least_use = 0.56;

std::vector<float> levels_of(const excerpt& y) {
    std::vector<float> levels(y.size() / (2 * block));
    for (std::size_t n = 0; n < levels.size(); ++n) {
        const auto first = y.samples.begin() + std::ptrdiff_t(2 * block * n);
        levels[n] =
            float(std::sqrt(excerpt{{first, first + 2 * std::ptrdiff_t(block)}}.mean_power()));
    }
    return levels;
}

} // namespace

fade_follower::fade_follower(const beam_list& beams, const signal_format& format)
    : d_format(format), d_set(format), d_samples(beams, format, false),
      d_follower(d_samples, d_set, [](symbol_index) { return erased_sample<cfloat>; }) {}

bool fade_follower::suits(const excerpt& y) {
    const std::vector<float> levels = levels_of(y);
    if (levels.size() < fewest_blocks) {
        return false;
    }
    std::vector<float> changes;
    for (std::size_t n = change_lag; n < levels.size(); ++n) {
        changes.push_back(std::abs(levels[n] - levels[n - change_lag]));
    }
    return median_in_place(changes.data(), int(changes.size())) >
           least_change * std::sqrt(y.mean_power());
}

bool fade_follower::start(const survey& found, const excerpt& y, int beam) {
    std::vector<float> levels = levels_of(y);
    for (int tries = 0; tries < most_starts; ++tries) {
        const int best = int(std::max_element(levels.begin(), levels.end()) - levels.begin());
        if (start_at(found, y, beam, best * block)) {
            return true;
        }
        std::fill(levels.begin() + std::max(best - 2 * carrier_blocks, 0),
                  levels.begin() + std::min(best + 2 * carrier_blocks, int(levels.size())), 0);
    }
    return false;
}

bool fade_follower::start_at(const survey& found, const excerpt& y, int beam, int first) {
    sampling at{0,
                y.start,
                2 * y.step * d_samples.period(),
                found.tuned.carrier.frequency_at(y.time(2 * first)),
                found.tuned.dc,
                beam};
    const int width = d_format.staggered() ? 2 : 1;
    if (!found.exact_carrier) {
        const int from = std::max(first - carrier_blocks * block / 2, 0);
        const excerpt near{d_samples.read(at, from, carrier_blocks * block), 0, 0.5};
        const auto rest = fit_carrier(near.every_other(0), d_set.symbols.symmetry, false);
        at.frequency += rest ? rest->frequency_at(near.middle()) : 0;
    }
    const int symbols = y.size() / 2 * width;
    d_follower.start(at, first_spread, {first * width, (first + block) * width}, {0, symbols});
    while (d_follower.grow()) {
    }
    if (!convincing()) {
        return false;
    }
    d_follower.reach_back();
    d_emitted = 0;
    d_heard = d_follower.detected().end;
    d_credit = 0;
    d_over = false;
    d_follower.set_end(std::numeric_limits<symbol_index>::max());
    while (d_follower.detected().end < symbols && d_follower.can_advance() && advance()) {
    }
    // Bursts that start and stop look like the fastest fading.
    d_over =
        d_over || !d_follower.fading() || d_follower.link().spread > path_profile::most_spread / 2;
    return !d_over;
}

bool fade_follower::convincing() const {
    const path_profile& link = d_follower.link();
    const symbol_range range = d_follower.detected();
    std::vector<bool> used(d_set.symbols.points.points().size());
    float variance = 0;
    for (symbol_index k = range.first; k < range.end; ++k) {
        const belief& symbol = d_follower.beliefs()[k];
        used[d_set.symbols.points.index_of(symbol.mean - d_set.centre)] = true;
        variance += symbol.value_variance / float(range.size());
    }
    return d_follower.evidence_of_data() > proof && link.spread < path_profile::most_spread &&
           d_set.half_dimensions() * power(d_set.spacing() / 2) > least_separation * variance &&
           double(std::count(used.begin(), used.end(), true)) > least_use * double(used.size());
}

/// False once the signal is over.
bool fade_follower::advance() {
    const symbol_index before = d_follower.detected().end;
    const symbol_index revised = d_follower.final_end();
    d_follower.advance();
    const symbol_index end = d_follower.detected().end;
    d_credit += d_follower.evidence_of_data() * float(end - before) / float(end - revised);
    if (d_credit > proof) {
        d_heard = end;
        d_credit = 0;
    }
    d_over = d_credit < refutation || end - d_heard > patience;
    return !d_over;
}

double fade_follower::earliest_read() const {
    return d_follower.link().at.time_of(double(d_emitted - path_follower::look_back));
}

std::optional<found_frame> fade_follower::next(bool ended) {
    const auto ready = [this] {
        return d_over ? d_heard : std::min(d_heard, d_follower.final_end());
    };
    while (!d_over && ready() < d_emitted + stretch) {
        if (ended && d_follower.detected().end >= d_follower.stream_end()) {
            d_heard = d_credit >= 0 ? d_follower.stream_end()
                                    : std::min(d_heard, d_follower.stream_end());
            d_over = true;
        } else if (ended || d_follower.can_advance()) {
            advance();
        } else {
            return std::nullopt;
        }
    }
    const int pair = d_format.kind == keying::offset ? 2 : 1;
    d_heard = d_over ? d_heard / pair * pair : d_heard;
    const symbol_range range{d_emitted, std::min(d_emitted + stretch, ready())};
    if (range.size() <= 0) {
        return std::nullopt;
    }
    found_frame made = followed_stretch(d_follower, range, 1, d_format);
    made.follows = d_emitted > 0;
    made.when.start = made.follows ? d_last_end : made.when.start;
    d_last_end = made.when.end;
    d_emitted = range.end;
    d_follower.release(d_emitted - path_follower::look_back);
    return made;
}

} // namespace gr::correntropy::dsp
