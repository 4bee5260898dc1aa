// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/retry_schedule.h"

#include "dsp/survey/clock_fit.h"

namespace gr::correntropy::dsp {
namespace {

// In symbols. After its grace, a signal waits for twice as long as it has failed.
constexpr double grace = 24'000;
constexpr double longest_rest = 1e6;
// A burst is too short to have a fingerprint, so each is tried.
constexpr double shortest_known = 1000;
// The filter of the last attempt would not see all of a signal that is further away.
constexpr double same_band = 0.25;

fingerprint print_of(survey found, interval held, resampler& matched) {
    found.when = held;
    return fingerprint(found.filtered(matched, 1).samples);
}

} // namespace

survey retry_schedule::carried_on(const sighting& seen, resampler& matched) const {
    survey found = d_failure->last.found;
    found.when = seen.when;
    found.strength = seen.strength;
    found.clock = seen.clock;
    if (d_format.staggered()) {
        found.tuned.carrier = seen.carrier;
    } else {
        found.clock = fit_clock(found.filtered(matched, 2), d_format.rolloff);
    }
    return found;
}

auto retry_schedule::stand_in(const sighting& seen, interval held, resampler& matched)
    -> std::optional<attempt> {
    if (!d_failure || seen.when.length() < shortest_known) {
        return std::nullopt;
    }
    const oscillator apart = seen.carrier - d_failure->last.found.tuned.carrier;
    const survey found = carried_on(seen, matched);
    const fingerprint print = print_of(found, held, matched);
    if (std::abs(apart.frequency_at(seen.when.middle())) > same_band ||
        d_failure->print.differs_from(print)) {
        d_failure.reset();
        return std::nullopt;
    }
    d_failure->print.add(print);
    if (seen.when.end >= d_failure->next_try) {
        return std::nullopt;
    }
    return attempt{found, d_failure->last.plan};
}

void retry_schedule::failed(const attempt& made, interval held, resampler& matched) {
    const interval when = made.found.when;
    if (when.length() < shortest_known) {
        return;
    }
    if (!d_failure) {
        d_failure = {made, print_of(made.found, held, matched), when.start};
    }
    const double age = when.end - d_failure->since;
    d_failure->last = made;
    d_failure->last.plan.frugal_after = 0;
    d_failure->next_try = when.end + (age < grace ? 0 : std::min(2 * age, longest_rest));
}

} // namespace gr::correntropy::dsp
