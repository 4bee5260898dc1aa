// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/paths/path_follower.h"

namespace gr::correntropy::dsp {
namespace {

// The detected part of a window spans this many cycles of the spread, within these limits.
constexpr double history_cycles = 0.2;
constexpr int shortest_history = 96;
constexpr int shortest_step = 8;
// The fit is trusted while its error has this share of the power that would take a symbol to the
// next point's side. So the steps are shortest in a fade.
constexpr float safe_share = 0.08F;
// At the start the spread is not known, so the fit's error reads low.
constexpr float first_caution = 10;
constexpr float most_caution = 100;
// A symbol is detected in no more than this many steps.
constexpr int most_passes = 6;
constexpr int anchor_fits = 3;
constexpr int finishing_fits = 2;
// Extra rounds leave this share of an error.
constexpr float unmended = 0.02F;
constexpr int most_extra_rounds = 8;
constexpr float least_efficiency = 0.2F;
// The noise is that of about this many symbols.
constexpr double noise_memory = 512;
// A symbol's misfit counts up to this, so that errors and missed impulses do not set the noise.
constexpr float worst_misfit = 8;
// A link fades if this share of its response changes in a window, on average over so many symbols.
constexpr double least_flutter = 0.01;
constexpr double flutter_memory = 8192;

} // namespace

path_follower::path_follower(link_samples& samples, const symbol_set& set, pattern known)
    : d_samples(samples), d_set(set), d_known(std::move(known)), d_fit(samples),
      d_detector(path_detector::make(set, samples)) {}

int path_follower::history() const {
    return int(
        std::clamp<double>(history_cycles / link().spread, shortest_history, longest_history));
}

void path_follower::start(const sampling& at, double spread, symbol_range anchor,
                          symbol_range limits) {
    d_fit.start(at, spread, anchor);
    d_beliefs.restart(limits.first - path::longest_delay - path_window::margin);
    d_limits = limits;
    d_detected = anchor;
    d_memory = d_flutter = 0;
    d_news = 0;
    d_caution = first_caution;
    extend(anchor.end);
    if (d_beliefs[anchor.first].from == belief::basis::unseen) {
        guess(anchor);
    }
    for (int fit = 0; fit < anchor_fits; ++fit) {
        step(anchor, 0, 0, anchor.size());
    }
}

void path_follower::extend(symbol_index end) {
    d_beliefs.extend(end, [this](symbol_index k) {
        const cfloat known = d_limits.holds(k) ? d_known(k) : erased_sample<cfloat>;
        return usable(known) ? belief{known, 0, belief::basis::known} : belief{d_set.centre};
    });
}

/// Takes the samples for symbols, at the rotation that brings them nearest to the points.
void path_follower::guess(symbol_range anchor) {
    const excerpt y{d_samples.read(link().at, anchor.first, anchor.size())};
    constexpr int trials = 16;
    excerpt values = d_samples.rows() == 2 ? y.every_other(0) : y;
    values.normalise();
    float least = HUGE_VALF;
    for (int trial = 0; trial < trials; ++trial) {
        const cfloat turn = phasor(double(trial) / (trials * d_set.symbols.symmetry));
        float error = 0;
        for (const cfloat value : values.samples) {
            error += power(value * turn - d_set.nearest(value * turn));
        }
        for (int k = 0; k < anchor.size() && error < least; ++k) {
            d_beliefs[anchor.first + k] = {d_set.nearest(values.samples[k] * turn), 0,
                                           belief::basis::detected};
        }
        least = std::min(least, error);
    }
}

bool path_follower::grow() {
    const int size = d_detected.size();
    const int before = int(std::min<symbol_index>(d_detected.first - d_limits.first, size));
    const int after = int(std::min<symbol_index>(d_limits.end - d_detected.end, size));
    if (before + after == 0 || 2 * size > history()) {
        return false;
    }
    step(d_detected, before, after, size);
    settle(0);
    return true;
}

/// Unsure decisions side with the fit that made them, so each round mends only a share of its
/// error.
void path_follower::settle(int rounds) {
    rounds +=
        std::min(int(std::log(unmended) / std::log(1 - d_efficiency + 1e-6F)), most_extra_rounds);
    const symbol_index end = d_detected.end;
    const symbol_range last{std::max(end - history(), d_detected.first), end};
    for (int round = 0; round < rounds; ++round) {
        step(last, 0, 0, last.first == d_detected.first ? last.size() : revised());
    }
}

void path_follower::reach_back() {
    if (d_detected.first == d_limits.first) {
        return;
    }
    const std::vector<path_profile> at_end = links();
    const symbol_index end = d_detected.end;
    for (int finishing = 0; finishing < finishing_fits;) {
        const symbol_index first = d_detected.first;
        finishing += int(first == d_limits.first);
        step({first, std::min(first + history(), end)},
             int(std::min<symbol_index>(first - d_limits.first, longest_step())), 0, -revised());
    }
    if (d_detected.size() > history()) {
        resume(at_end);
    }
}

bool path_follower::advance() {
    const symbol_index end = d_detected.end;
    if (end >= d_limits.end) {
        return false;
    }
    step({std::max(end - history(), d_detected.first), end}, 0,
         int(std::min<symbol_index>({d_limits.end - end, longest_step(), d_detected.size()})),
         std::min(revised(), most_passes * std::max(d_news, shortest_step)));
    if (d_memory == 0) {
        settle(0);
    }
    return true;
}

void path_follower::finish() { settle(finishing_fits); }

void path_follower::set_end(symbol_index end) {
    if (end < d_detected.end) {
        // The symbols before it were detected with a fit that reached beyond.
        d_detected.end = std::max(end - revised(), (d_detected.first + end) / 2);
    }
    d_beliefs.truncate(std::min(d_detected.end, d_limits.end));
    d_limits.end = end;
}

/// Fits the detected symbols `around` with the known ones near them, and detects up to so many
/// `before` and `after`. It detects the last `revise` of them again, or the first if it is
/// negative.
void path_follower::step(symbol_range around, int before, int after, int revise) {
    const symbol_range window =
        symbol_range{around.first - before, around.end + after}.widened(path::longest_delay);
    extend(window.end + path_window::margin);
    d_memory = d_detected.size() - around.size();
    d_fit.fit(window, d_beliefs, std::min(float(d_news) / float(around.size()), 1.0F), d_memory);

    const symbol_range seen = (revise < 0 ? symbol_range{around.first, around.first - revise}
                                          : symbol_range{around.end - revise, around.end})
                                  .within(around);
    const symbol_range range{seen.first - trusted_reach(around.first, -1, before),
                             seen.end + trusted_reach(around.end, 1, after)};
    const symbol_range far_end = symbol_range{seen.end - shortest_step, seen.end}.within(seen);
    signal guessed;
    for (symbol_index k = far_end.first; k < far_end.end && d_news > 0; ++k) {
        guessed.push_back(d_beliefs[k].value);
    }
    d_evidence = d_detector->detect(d_fit, range, d_beliefs) - overfit(range);
    if (!guessed.empty()) {
        learn_caution(far_end, guessed);
    }
    calibrate(range, seen);
    const double weight = std::max(d_news / flutter_memory, double(d_news) / d_detected.size());
    d_flutter += std::min(weight, 1.0) * (d_fit.change_across(around) - d_flutter);
    d_news = range.size() - seen.size();
    d_detected = {std::min(d_detected.first, range.first), std::max(d_detected.end, range.end)};
}

/// The symbols from `from`, going this `way`, for which the fit is good enough to detect with.
int path_follower::trusted_reach(symbol_index from, int way, int most) const {
    int reach = std::min(shortest_step, most);
    for (; reach < most; reach += shortest_step) {
        const symbol_index k = from + symbol_index(way) * reach;
        if (d_caution * d_fit.doubt_at(k) / power(d_efficiency) >
            safe_share * boundary() * d_fit.level_at(k)) {
            break;
        }
    }
    return std::min(reach, most);
}

/// The numbers that were in effect fitted to `range`.
float path_follower::overfit(symbol_range range) const {
    return d_fit.freedom() * std::min(float(range.size()) / d_fit.lead().informed_symbols(), 1.0F);
}

/// Sets the noise so that the symbols' errors are as large as their variances say.
void path_follower::calibrate(symbol_range range, symbol_range seen) {
    float misfit = 0;
    float unsure = 0;
    int count = 0;
    for (symbol_index k = range.first; k < range.end; ++k) {
        const belief& symbol = d_beliefs[k];
        unsure += symbol.variance / std::min(symbol.value_variance + least_noise, 1.0F);
        if (seen.holds(k) && symbol.from != belief::basis::unseen && !symbol.hit) {
            misfit += std::min(symbol.misfit, worst_misfit / d_set.half_dimensions());
            ++count;
        }
    }
    d_efficiency = std::clamp(1 - unsure / float(range.size()), least_efficiency, 1.0F);
    if (count == 0) {
        return;
    }
    const float ratio = (misfit + 2 * overfit(seen) / float(links().size())) / float(count);
    const auto share = float(d_memory == 0 ? 1 : std::min(count / noise_memory, 0.5));
    d_fit.scale_noise(ratio, share);
}

/// Shortens the steps if the last one's far end, whose values were `guessed`, has now moved by more
/// than was thought safe. The gains may be rougher than the prior, as with phase noise.
void path_follower::learn_caution(symbol_range end, const signal& guessed) {
    float moved = 0;
    float allowed = 0;
    for (int k = 0; k < end.size(); ++k) {
        const belief& symbol = d_beliefs[end.first + k];
        moved += power(symbol.value - guessed[k]);
        allowed += std::max(safe_share * boundary(), symbol.value_variance);
    }
    d_caution = std::clamp(d_caution * (moved > allowed ? 3 : 0.9F), 1.0F, most_caution);
}

bool path_follower::fading() const { return d_flutter > least_flutter; }

float path_follower::evidence_of_known(symbol_range range) {
    range = range.within(d_fit.lead().range().widened(-path::longest_delay));
    float most = 1;
    for (symbol_index k = range.first; k < range.end; ++k) {
        most += d_beliefs[k].from == belief::basis::known ? d_set.entropy() : 0;
    }
    // Fitting gains nothing on symbols that are certain anyway.
    const float evidence = d_detector->evidence_of_known(d_fit, range, d_beliefs);
    return evidence - 2 * overfit(range) * std::min(2 * (1 - evidence / most), 1.0F);
}

float path_follower::evidence_of_turning(symbol_range range, double rate) const {
    float total = 0;
    for (symbol_index k = range.first; k < range.end; ++k) {
        const belief& symbol = d_beliefs[k];
        if (symbol.from == belief::basis::known && symbol.misfit < worst_misfit) {
            const auto angle =
                float(two_pi * rate * (double(k - range.first) - range.size() / 2.0));
            const float ahead = std::imag(symbol.value * std::conj(symbol.mean));
            total += angle * (2 * ahead - angle * power(symbol.mean)) /
                     (symbol.value_variance + least_noise);
        }
    }
    return total;
}

float path_follower::evidence_of_all(symbol_range range) {
    range = range.within(d_fit.lead().range().widened(-path::longest_delay));
    return evidence_of_known(range) + d_detector->detect(d_fit, range, d_beliefs);
}

} // namespace gr::correntropy::dsp
