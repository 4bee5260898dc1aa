// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frames/frame_fitter.h"

namespace gr::correntropy::dsp {
namespace {

// Noise offers more timings and carriers than other data does, so with the data's own evidence a
// frame must reach this, in nats.
constexpr float needed_against_noise = 27;
// A match with less than this share of what is needed, on its anchor alone, is dropped.
constexpr float promising_share = 0.4F;
// A second frame is fitted only if its anchor matches this well, in nats.
constexpr double sign_of_second = 4;
// On a fading link, frames that show nothing may be in a fade. With less, they hold something else.
constexpr float worst_credit = -60;
// A chain starts afresh on this much evidence for another carrier, in nats.
constexpr float convincing_alias = 14;
constexpr int telling_symbols = 20;
// A frame may start this many symbols before its stream, or before the end of the last.
constexpr double overlap = 2;

} // namespace

frame_fitter::frame_fitter(link_samples& samples, const frame_layout& layout,
                           const signal_format& format, int patience)
    : d_samples(samples), d_layout(layout), d_format(format), d_patience(patience),
      d_search(samples, layout),
      d_follower(samples, layout.set(), [&layout](symbol_index k) { return layout.at(k); }) {
    skip_to(0);
}

void frame_fitter::skip_to(double time) {
    d_confirmed = 0;
    d_resumed = time;
    d_search.restart(time - (d_was_chain ? path::longest_delay : overlap));
}

symbol_range frame_fitter::frame_at(std::int64_t index) const {
    return symbol_range{0, d_layout.size()}.moved(index * d_layout.size());
}

bool frame_fitter::step(bool ended, std::deque<found_frame>& found) {
    return chained() ? follow(ended, found) : search(ended, found);
}

bool frame_fitter::search(bool ended, std::deque<found_frame>& found) {
    if (!d_search.has_match()) {
        return d_search.scan(ended);
    }
    const sampling due{0, d_search.position(), d_samples.period(), 0, {}};
    if (!ended && !d_samples.arrived(due, d_layout.size() + 3 * path::longest_delay)) {
        return false;
    }
    // Only the data can choose among carriers.
    const std::vector<sampling> carriers = d_search.take_match();
    std::optional<std::size_t> best;
    float most = -HUGE_VALF;
    for (std::size_t k = 0; k < carriers.size(); ++k) {
        if (verified(carriers[k]) && d_follower.evidence_of_data() > most) {
            most = d_follower.evidence_of_data();
            best = k;
        }
    }
    if (best && (*best + 1 == carriers.size() || verified(carriers[*best]))) {
        d_follower.reach_back();
        while (d_follower.advance()) {
        }
        d_follower.finish();
        d_emitted = 0;
        d_confirmed = d_judged = 1;
        d_credit = 0;
        d_aliasing = {};
        d_trusted = d_follower.links();
        d_fading = d_follower.fading();
        emit(ended ? d_follower.stream_end() + symbol_index(overlap) : d_layout.size(), found);
    }
    return true;
}

bool frame_fitter::verified(const sampling& at) {
    d_follower.start(at, path_profile::least_spread, d_layout.anchor(), frame_at(0));
    const float needed = d_layout.needed_anywhere();
    if (d_follower.evidence_of_known(d_layout.anchor()) < promising_share * needed) {
        return false;
    }
    while (d_follower.grow()) {
    }
    const float known = d_follower.evidence_of_known(d_follower.detected());
    return known >= needed &&
           known + std::max(d_follower.evidence_of_data(), 0.0F) >= needed_against_noise;
}

bool frame_fitter::second_shows() {
    const path_profile& link = d_follower.link();
    return std::any_of(link.paths.begin(), link.paths.end(), [&](const path& each) {
        sampling at = link.at;
        at.time += each.delay * at.period;
        return each.power > link.power() / 8 &&
               d_search.surprise_at(at, d_layout.size()) > sign_of_second;
    });
}

/// A chain that has broken off for a while keeps its count, although each fit has its own idea of
/// where the paths' middle is.
double frame_fitter::in_step(double start) const {
    const double frames = std::round((start - d_last_end) / d_last_length);
    const double due = d_last_end + frames * d_last_length;
    const bool resumes = d_was_chain && due - d_last_end < d_patience &&
                         std::abs(start - due) < path::longest_delay * d_samples.period();
    return resumes ? due : start;
}

bool frame_fitter::follow(bool ended, std::deque<found_frame>& found) {
    const symbol_index confirmed_end = frame_at(d_confirmed).first;
    const symbol_index reach = d_follower.detected().end + path_follower::look_ahead;
    const bool is_single = d_follower.limits().end == d_layout.size();
    const symbol_index second_anchor_end = confirmed_end + d_layout.anchor().end;
    if (!ended && !d_samples.arrived(d_follower.link().at, is_single ? second_anchor_end : reach)) {
        return false;
    }
    if (is_single) {
        if (!second_shows()) {
            end_chain(confirmed_end, found);
        } else {
            d_follower.set_end(std::numeric_limits<symbol_index>::max());
        }
        return true;
    }
    if (ended && d_follower.detected().end >= d_follower.stream_end()) {
        // The stream may have cut the last frame short, even before its anchor.
        const symbol_index end = d_follower.stream_end();
        const bool goes_on =
            d_judged == d_confirmed && end > confirmed_end &&
            d_follower.evidence_of_all({confirmed_end, end}) > d_layout.needed_when_due();
        const bool is_whole = std::abs(end - confirmed_end) <= symbol_index(overlap);
        end_chain((goes_on || end < confirmed_end) && !is_whole ? end : confirmed_end, found);
        return true;
    }
    if (reach <= confirmed_end) {
        d_trusted = d_follower.links();
    }
    d_follower.advance();
    if (!judge()) {
        end_chain(frame_at(d_confirmed).first, found);
        return true;
    }
    while (d_emitted + 1 < d_confirmed && frame_at(d_emitted).end <= d_follower.final_end()) {
        emit(frame_at(d_emitted).end, found);
    }
    d_follower.release(frame_at(d_emitted).first - path_follower::look_back);
    return true;
}

/// On a good link its end is proof enough.
float frame_fitter::evidence_of(symbol_range anchor) {
    const symbol_range part{anchor.end - telling_symbols, anchor.end};
    const float shown =
        anchor.size() > 2 * telling_symbols ? d_follower.evidence_of_known(part) : 0;
    return d_credit + shown > 2 * d_layout.needed_when_due() ? shown
                                                             : d_follower.evidence_of_known(anchor);
}

/// Whether the fit is in a state that it would not leave, although it matches the anchors.
bool frame_fitter::is_astray(symbol_range anchor) {
    // A carrier that is out by a turn a frame shows only within each anchor.
    bool aliased = false;
    for (const int way : {0, 1}) {
        const double rate = (way == 0 ? 1.0 : -1.0) / d_layout.size();
        d_aliasing[way] =
            std::max(d_aliasing[way] + d_follower.evidence_of_turning(anchor, rate), 0.0F);
        aliased = aliased || d_aliasing[way] > convincing_alias;
    }
    // A fit that follows its own wrong decisions widens to the limit.
    return aliased || d_follower.link().spread >= path_profile::most_spread;
}

/// Weighs the anchors that have been passed. False if the chain has ended.
bool frame_fitter::judge() {
    for (symbol_range anchor = d_layout.anchor().moved(frame_at(d_judged).first);
         anchor.end <= std::min(d_follower.detected().end, d_follower.stream_end());
         anchor = anchor.moved(d_layout.size())) {
        if (is_astray(anchor)) {
            return false;
        }
        d_credit += evidence_of(anchor);
        ++d_judged;
        if (d_credit >= d_layout.needed_when_due()) {
            d_confirmed = d_judged;
            d_credit = 0;
            d_trusted = d_follower.links();
            d_fading = d_follower.fading();
        } else if (d_credit < (d_fading ? worst_credit : 0) ||
                   (d_judged - d_confirmed) * d_layout.size() > d_patience) {
            return false;
        }
    }
    return true;
}

/// Puts out the next frame, as far as `end`.
void frame_fitter::emit(symbol_index end, std::deque<found_frame>& found) {
    const symbol_range whole = frame_at(d_emitted);
    const int pair = d_format.kind == keying::offset ? 2 : 1;
    const symbol_range range{whole.first, std::min(whole.end, end / pair * pair)};
    if (range.size() > 0) {
        found_frame& made = found.emplace_back(
            followed_stretch(d_follower, range, d_layout.sign_of(d_emitted), d_format));
        made.whole = range.end == whole.end;
        const double length = made.when.length();
        made.when.start = d_emitted > 0 ? d_last_end : in_step(made.when.start);
        made.follows = made.when.start == d_last_end;
        d_was_chain = made.follows || made.fading;
        d_last_end = made.when.end;
        d_last_length = length;
    }
    ++d_emitted;
}

void frame_fitter::end_chain(symbol_index end, std::deque<found_frame>& found) {
    if (frame_at(d_emitted).first < end) {
        if (end == frame_at(d_confirmed).first) {
            d_follower.resume(d_trusted);
        }
        d_follower.set_end(end);
        while (d_follower.advance()) {
        }
        d_follower.finish();
    }
    while (frame_at(d_emitted).first < end) {
        emit(end, found);
    }
    skip_to(d_last_end);
}

} // namespace gr::correntropy::dsp
