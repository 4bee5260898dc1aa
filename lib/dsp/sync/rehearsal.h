// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/survey/survey.h"
#include "dsp/sync/symbol_detector.h"

namespace gr::correntropy::dsp {

struct trial;

/// What a scratch detector made of the surveyed window.
struct rehearsal {
    equalizer_plan plan;
    std::optional<interval> locked; // the longest stretch
    std::string diagnosis;          // if there was none
    std::shared_ptr<const trial> decided = {};
};

/// Runs a scratch detector over the window. If it locks, its decisions correct the survey's carrier
/// and tones and give the channel. That gives the equalizer's length and taps, which then hold from
/// the signal's first symbol.
///
/// No blind search could fit the hundreds of taps that a long echo needs. So if the detector can't
/// lock as things are, it tries again behind the inverse of the echoes that the survey saw. If
/// `sequences` allows, it tries detecting those where a linear equalizer would make errors.
rehearsal rehearse(survey& found, resampler& matched, const signal_format& format, bool sequences);

} // namespace gr::correntropy::dsp
