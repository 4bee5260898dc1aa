// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/fft.h"
#include "dsp/frames/frame_layout.h"
#include "dsp/paths/link_samples.h"

namespace gr::correntropy::dsp {

/// Tells where no frame can start, since the samples there are steady white noise. A frame raises
/// the spectrum in a box one symbol rate wide for its whole length, which is far cheaper to look
/// for than its known symbols. A neighbour or a spark could hide that, so those open the gate too.
class noise_gate {
public:
    /// It lets through frames whose Es/N0 is `least_snr` or more, as a ratio.
    noise_gate(const link_samples& samples, const frame_layout& layout, double least_snr);

    /// How far it reads past a frame's start, in nominal symbols.
    double reach() const { return d_useful ? d_frame.start + (d_frame.segments + 2) * d_hop : 0; }
    /// Takes the spectra for the frames that would start within `starts`.
    void examine(const tuning& tuned, interval starts);
    /// Selects the carriers at these offsets from that tuning. Returns whether any start is open.
    bool select(double lowest, double highest);
    bool open_at(double start) const;

private:
    static constexpr int size = 64; // samples in a segment

    /// A part of the frame, timed from its start.
    struct stretch {
        double start;
        int segments;
    };

    void add_up_spectra(const signal& samples);
    const double* sums_before(int segment) const { return &d_sums[segment * (d_bins + 1UL)]; }
    bool steady(int segments) const;
    double sensitivity(int segments) const;
    void contrasts(const stretch& part, int start, float* out) const;
    int boxes() const { return d_bins - d_box + 1; }

    const baseband& d_input;
    double d_hop;   // the length of a segment, and the bins in a symbol rate
    int d_bins;     // that are watched
    int d_box;      // bins
    double d_share; // of the bins that are independent
    stretch d_frame{}, d_anchor{};
    float d_threshold;
    bool d_useful;

    fft d_transform{size};
    std::vector<double> d_sums;     // of the power before each segment and bin
    double d_first = 0;             // the time of the first start; they are a segment apart
    std::vector<float> d_contrasts; // for each start and box
    std::vector<bool> d_white;      // for each start, or empty if none is
    std::vector<bool> d_open;
};

} // namespace gr::correntropy::dsp
