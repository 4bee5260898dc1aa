// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frames/noise_gate.h"

#include <deque>

namespace gr::correntropy::dsp {

/// Correlates the baseband with a frame's anchor, at every carrier and timing. It reads only the
/// samples' phases, so it needs no level and minds no sparks. It is a sieve: the fit has the last
/// word.
class sync_search {
public:
    sync_search(link_samples& samples, const frame_layout& layout);

    /// Looks for frames that start from `time` on.
    void restart(double time);
    void set_centre(double centre) { d_centre = centre; }
    /// No frame that starts before this will be reported.
    double position() const;

    /// Scans the next block. False if the samples for it are not there.
    bool scan(bool ended);
    /// Whether a match is ready. It is the best within the frame's match_reach().
    bool has_match() const;
    /// The match, with the frame's first symbol as symbol 0, at each carrier that it may have. None
    /// if a closer look finds it weak.
    std::vector<sampling> take_match();

    /// How unlikely noise is to match as well as the anchor of the frame from `first` does, in
    /// nats.
    double surprise_at(const sampling& at, symbol_index first);

private:
    struct match {
        double time; // of the frame's start
        double frequency;
        float score;
        int beam;
    };

    double period() const { return d_samples.period(); }
    /// Scattered known symbols match at several frequencies, of which the scan may give any.
    bool scattered() const { return d_layout.known_in_anchor() < d_span; }
    void learn_dc();
    void scan_block();
    void scan_carrier(double frequency, int beam);
    void scan_row(int row, double frequency, int beam);
    bool passes_gate(const match& found) const;
    void note(const match& found);
    std::vector<double> surprises(const sampling& at, symbol_index first);
    int frequency_reach(int bins) const;

    const array_ops<cfloat>& d_ops = array_ops<cfloat>::current();
    link_samples& d_samples;
    const frame_layout& d_layout;
    int d_span;
    int d_pieces;
    int d_carriers; // that are each filtered on their own
    int d_bands;    // round each, for which the pieces are correlated
    int d_bins;     // in each band, for which the pieces are added up
    double d_bin;   // cycles a symbol
    float d_energy = 0;
    float d_threshold;
    noise_gate d_gate;
    std::vector<buffer<cfloat>> d_templates; // for each band
    std::vector<buffer<cfloat>> d_turns;     // for each bin: one for each piece
    std::vector<int> d_slots;
    buffer<cfloat> d_phases, d_partial, d_sum;
    std::vector<match> d_best; // for each sample of the block

    double d_centre = 0;
    double d_time = 0; // of the next block
    cfloat d_dc;
    int d_dc_blocks = 0;
    std::deque<match> d_matches;
};

} // namespace gr::correntropy::dsp
