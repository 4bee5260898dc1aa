// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/excerpt.h"

#include <optional>

namespace gr::correntropy::dsp {

/// A signal at about the nominal symbol rate.
struct sighting {
    interval when;
    oscillator carrier;
    oscillator clock;
    double strength = 0; // of the evidence, over the noise's
};

/// Looks for a signal by the way that its two band edges, a symbol rate apart, carry the same
/// data. That needs no carrier and no open eye, and noise, tones and neighbours do not show it.
class scanner {
public:
    /// How often a look at noise finds something. That costs only some work.
    static constexpr double false_alarms = 1e-4;
    /// The carrier may seem this much further out than it is.
    static constexpr double offset_margin = 0.06;

    virtual ~scanner() = default;

    /// Forgets what was scanned, and looks for carriers round `centre` from `time` on.
    virtual void restart(double time, double centre) = 0;
    /// Nothing before `time` will be looked at again.
    virtual void release(double time) = 0;
    /// The best signal in this window, with the part of the window that it fills.
    virtual std::optional<sighting> look(interval window) = 0;
};

/// The part of `window` that a line fills, from its samples turned to a standstill at phase 0.
/// An end of the window is kept unless the line is significantly absent there.
interval extent_of(const excerpt& line, interval window, double strength);

} // namespace gr::correntropy::dsp
