// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/survey/signal_search.h"

#include "dsp/survey/clock_scanner.h"
#include "dsp/survey/stagger_scanner.h"

#include <algorithm>

namespace gr::correntropy::dsp {
namespace {

constexpr int shortest_window = 256;
// What is held must have room for the look that finds a signal this long.
constexpr int longest_signal = signal_search::longest_window - 1024;
// At this strength the clock's phase is good to a hundredth of a symbol.
constexpr double ample_strength = 100;

/// Such a sighting may be only the luckiest stretch of a longer signal. A strong burst gains about
/// a third of its roll-off in each symbol.
bool faint(const sighting& seen) {
    return seen.strength < ample_strength / 2 && seen.strength < 0.04 * seen.when.length();
}

std::unique_ptr<scanner> scanner_for(resampler& wide, const signal_format& format) {
    if (format.staggered()) {
        return std::make_unique<stagger_scanner>(wide, format);
    }
    return std::make_unique<clock_scanner>(wide, format);
}

} // namespace

// The stagger scanner shares no work between windows, so it gets fewer.
signal_search::signal_search(resampler& wide, const signal_format& format, double wanted)
    : d_scanner(scanner_for(wide, format)), d_ladder_ratio(format.staggered() ? 4 : 2),
      d_least_wanted(wanted), d_wanted(wanted) {}

void signal_search::restart(double time, double centre) {
    d_scanner->restart(time, centre);
    d_centre = centre;
    d_origin = d_floor = time;
    d_steps = 0;
    d_next_look = 0;
    d_exhausted = false;
    d_candidate.reset();
}

void signal_search::release(double time) {
    d_floor = std::max(d_floor, time);
    d_scanner->release(time);
}

std::optional<sighting> signal_search::next(double head, bool ended) {
    while (position() + step <= head) {
        ++d_steps;
        if (auto found = look(position(), false)) {
            return found;
        }
    }
    if (!ended || std::exchange(d_exhausted, true)) {
        return std::nullopt;
    }
    return look(head, true);
}

bool signal_search::wait_for_more() {
    d_wanted = std::max(d_wanted, std::min<double>(2 * d_candidate->when.length(), longest_window));
    return d_still_growing;
}

/// The strongest signal in the windows that are due at `end`. Those of each length overlap by half.
std::optional<sighting> signal_search::first_sighting(double end, bool last) {
    std::optional<sighting> best;
    for (int length = shortest_window; length <= longest_window; length *= d_ladder_ratio) {
        const bool due = last || d_steps % (length / 2 / step) == 0;
        const auto found =
            due ? d_scanner->look({std::max(end - length, d_floor), end}) : std::nullopt;
        if (found && (!best || found->strength > best->strength)) {
            best = found;
        }
        if (end - length <= d_floor) {
            break;
        }
    }
    return best;
}

std::optional<sighting> signal_search::look(double end, bool last) {
    d_still_growing = false;
    if (!d_candidate) {
        d_candidate = first_sighting(end, last);
        if (!d_candidate || !last) {
            return std::nullopt;
        }
    }
    // It is looked at again each time that it may have grown by a quarter.
    const interval seen = d_candidate->when;
    if (!last && end < std::max(d_next_look, seen.end + seen.length() / 4) &&
        end - seen.start < longest_signal) {
        return std::nullopt;
    }
    const bool was_faint = faint(*d_candidate);
    const auto covers = [&seen](const std::optional<sighting>& found) {
        return found && found->when.start <= seen.middle() && found->when.end >= seen.middle();
    };
    auto grown =
        was_faint ? d_scanner->look({std::max(end - longest_window, d_floor), end}) : std::nullopt;
    if (!covers(grown)) {
        grown = d_scanner->look({std::max(seen.start - shortest_window, d_floor), end});
    }
    if (grown && grown->when.start > seen.middle()) {
        // It is a later signal that hides this one, unless nothing is left before it.
        if (grown->when.start >= seen.end || d_scanner->look({seen.start, grown->when.start})) {
            return d_candidate;
        }
    }
    const bool over = !grown || grown->when.end < end;
    if (was_faint && over && !last && end - seen.start < longest_signal / 2.0) {
        d_next_look = end + seen.length() / 2;
        return std::nullopt;
    }
    if (!grown) {
        return d_candidate;
    }
    d_candidate = grown;
    const double length = grown->when.length();
    const bool enough = length >= d_wanted && grown->strength >= ample_strength;
    d_still_growing = !last && grown->when.end >= end && end - grown->when.start < longest_signal;
    return enough || !d_still_growing ? d_candidate : std::nullopt;
}

} // namespace gr::correntropy::dsp
