// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frames/band_spectra.h"
#include "dsp/frames/frame_layout.h"
#include "dsp/paths/link_samples.h"

namespace gr::correntropy::dsp {

/// Tells where no frame can start, since the samples there are steady white noise. A neighbour or a
/// spark could hide a frame's share of the spectrum, so those open the gate too.
class noise_gate {
public:
    /// It lets through frames whose Es/N0 is `least_snr` or more, as a ratio.
    noise_gate(const link_samples& samples, const frame_layout& layout, double least_snr);

    /// How far it reads past a frame's start, in nominal symbols.
    double reach() const {
        return d_useful ? d_frame.start + (d_frame.segments + 2) * d_spectra.hop() : 0;
    }
    /// Takes the spectra for the frames that would start within `starts`.
    void examine(const tuning& tuned, interval starts);
    /// For any of them, with a carrier within `doubt` of this offset from that tuning.
    bool open(double offset, double doubt) const;
    bool open_at(double start, double offset, double doubt) const;

private:
    /// A part of the frame, timed from its start.
    struct stretch {
        double start;
        int segments;
    };

    bool opens(std::size_t start, double offset, double doubt) const;

    band_spectra d_spectra;
    stretch d_frame{}, d_anchor{};
    double d_threshold;
    bool d_useful;

    double d_first = 0; // the time of the first start; they are a segment apart
    /// Over the frame from each start, if that looks like noise. Empty if none does.
    std::vector<std::optional<band_spectra::powers>> d_quiet;
};

} // namespace gr::correntropy::dsp
