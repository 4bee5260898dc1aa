// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frames/frame_finder.h"

namespace gr::correntropy::dsp {
namespace {

// The engine does as well if its errors are within a decibel of the fit's.
constexpr double like_errors = 1.25;
// One frame's errors, or a few hundred symbols', vary by chance. They are averaged over this many.
constexpr double error_memory = 1024;
// A frame with this many times the usual errors has a slip or a gap.
constexpr double spoiled = 2.5;
// With errors above this many squared spacings, a fitted frame may have wrong symbols.
constexpr double unsure_error = 0.03;
// A steady chain is offered to the engine after this many symbols, since that is many times faster.
// If it does not lock, the next offer comes much later.
constexpr double first_audition = 2048;
constexpr double next_audition = 65'536;
// After a chain's end, the engine has this many symbols to settle it.
constexpr double last_chance = 1024;
// The two finders may place a frame this far apart, since each goes by a path of its own.
constexpr double disagreement = path::longest_delay;

void blend(std::optional<double>& mean, double value, double symbols) {
    mean = mean ? *mean + std::min(symbols / error_memory, 1.0) * (value - *mean) : value;
}

} // namespace

frame_finder::frame_finder(const beam_list& beams, const blind_stream& blind,
                           const frame_layout& layout, const signal_format& format, bool clocked,
                           int patience)
    : d_blind(blind), d_layout(layout), d_patience(patience), d_samples(beams, format, clocked),
      d_fitter(d_samples, layout, format, patience), d_spotter(blind, layout, format, patience) {}

double frame_finder::spotter_time() const {
    return d_blind_ended ? HUGE_VAL : d_blind.time_of(d_spotter.position());
}

void frame_finder::spot(bool ended) {
    while (auto frame = d_spotter.next(ended)) {
        const double error = frame->error(d_layout);
        const bool usual = !d_spotted_error || error < spoiled * *d_spotted_error;
        blend(d_spotted_error, error, d_layout.size());
        const bool as_well = !d_fitted_error || *d_spotted_error < like_errors * *d_fitted_error;
        const bool locked = frame->symbols.first_unlocked(0) == frame->symbols.end();
        d_spotted.push_back({std::move(*frame), usual && as_well && locked});
    }
}

/// Moves the fitter past what the engine has read well, with frames or without.
bool frame_finder::spare_fitter() {
    const double here = d_fitter.position();
    const auto ahead = std::find_if(d_spotted.begin(), d_spotted.end(), [&](const spotted& next) {
        return next.frame.when.middle() > here;
    });
    if (ahead != d_spotted.end() && ahead->frame.when.start < here + disagreement) {
        if (ahead->good) {
            d_fitter.skip_to(ahead->frame.when.end);
        }
        return ahead->good;
    }
    if (d_fitter.chained() || here > d_blind.time_of(d_blind.settled())) {
        return false;
    }
    const symbol_queue& outputs = d_blind.outputs();
    const std::int64_t from = std::max(d_blind.symbol_at(here + disagreement), outputs.first());
    const std::int64_t unlocked = std::min(outputs.first_unlocked(from), d_blind.settled());
    const double lock_end = unlocked < d_blind.settled() || !d_blind.following()
                                ? d_blind.time_of(unlocked) - length()
                                : HUGE_VAL;
    const double until = std::min({lock_end, d_blind.time_of(d_spotter.position()),
                                   ahead != d_spotted.end() ? ahead->frame.when.start : HUGE_VAL});
    if (until < here + disagreement) {
        return false;
    }
    d_fitter.skip_to(until);
    return true;
}

void frame_finder::note_fitted(const found_frame& frame) {
    const double error = frame.error(d_layout);
    if (!frame.follows) {
        d_fitted_error.reset();
        d_next_audition = frame.when.start + (error < unsure_error ? first_audition : 0);
    }
    blend(d_fitted_error, error, d_layout.size());
}

bool frame_finder::step(bool ended, bool blind_ended) {
    d_blind_ended = blind_ended;
    spot(blind_ended);
    if (spare_fitter()) {
        return true;
    }
    if (d_blind.following() && !blind_ended &&
        spotter_time() < d_fitter.position() + 2 * disagreement) {
        return false;
    }
    const std::size_t before = d_fitted.size();
    const bool worked = d_fitter.step(ended, d_fitted);
    std::for_each(d_fitted.begin() + std::ptrdiff_t(before), d_fitted.end(),
                  [this](const found_frame& frame) { note_fitted(frame); });
    return worked;
}

const found_frame* frame_finder::impatient() const {
    if (d_fitted.empty() || d_blind.following() || d_blind_ended) {
        return nullptr;
    }
    const found_frame& first = d_fitted.front();
    const bool over = horizon() > first.when.end + last_chance &&
                      (!d_fitter.chained() ||
                       std::any_of(d_fitted.begin() + 1, d_fitted.end(),
                                   [](const found_frame& later) { return !later.follows; }));
    const bool unwanted = first.when.start < std::max(d_next_audition, d_back_off);
    return over || unwanted || d_fitted.back().fading ? &first : nullptr;
}

void frame_finder::resume() {
    d_blind_ended = false;
    d_fitter.skip_to(d_samples.input().head());
}

bool frame_finder::may_be_bettered(const found_frame& fitted) const {
    return !d_blind_ended && (spotter_time() < fitted.when.middle() ||
                              d_blind.time_of(d_blind.settled()) < fitted.when.end - 0.5);
}

void frame_finder::note_unspotted(const interval& when) {
    if (when.start >= std::max(d_next_audition, d_back_off) &&
        horizon() > when.end + 3 * first_audition) {
        d_back_off = when.start + next_audition;
    }
}

std::optional<found_frame> frame_finder::next() {
    found_frame* const fitted = d_fitted.empty() ? nullptr : &d_fitted.front();
    found_frame* const blind = d_spotted.empty() ? nullptr : &d_spotted.front().frame;
    const bool is_blind =
        blind != nullptr && (fitted == nullptr || blind->when.middle() < fitted->when.start);
    const bool is_fitted =
        fitted != nullptr && (blind == nullptr || fitted->when.middle() < blind->when.start);
    if ((fitted == nullptr && (blind == nullptr || horizon() < blind->when.middle())) ||
        (is_fitted && may_be_bettered(*fitted))) {
        return std::nullopt;
    }
    const bool fit_wins =
        is_fitted || (!is_blind && fitted->error(d_layout) < blind->error(d_layout));
    const interval when = (is_fitted ? fitted : blind)->when;
    const bool follows = (!is_blind && fitted->follows) || (!is_fitted && blind->follows);
    found_frame chosen = std::move(fit_wins ? *fitted : *blind);
    if (!is_blind) {
        d_fitted.pop_front();
    }
    if (!is_fitted) {
        d_spotted.pop_front();
    }
    if (is_fitted && follows) {
        note_unspotted(when);
    }
    if (when.middle() < d_last_end) {
        return next();
    }
    chosen.when = when;
    chosen.follows =
        follows || std::abs(when.start - d_last_end) < (d_last_followed ? disagreement : 0.75);
    d_last_followed = chosen.follows;
    d_last_end = when.end;
    return chosen;
}

double frame_finder::clear_until() const {
    const double until = std::min(
        {horizon(), spotter_time(), d_fitted.empty() ? HUGE_VAL : d_fitted.front().when.start,
         d_spotted.empty() ? HUGE_VAL : d_spotted.front().frame.when.start});
    // The symbols just after a frame are dropped if the next proves to follow it.
    return until < d_last_end + 2 * disagreement ? std::min(until, d_last_end) : until;
}

} // namespace gr::correntropy::dsp
