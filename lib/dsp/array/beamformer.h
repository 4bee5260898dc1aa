// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/array/aim.h"
#include "dsp/frontend/resampler.h"

namespace gr::correntropy::dsp {

/// The basebands that a receiver reads, the strongest first.
using beam_list = std::vector<const baseband*>;

/// Turns the antennas' basebands into as many beams: brought into step, uncorrelated, and with no
/// DC. Nothing is lost by that, and a signal can be searched for beam by beam, clear of any jammer.
/// One antenna is its own beam.
class beamformer {
public:
    /// In symbols, between any input and the first live one.
    static constexpr int longest_delay = 8;
    /// A signal is looked for in this many beams, so it may be the third strongest source.
    static constexpr std::size_t searched_beams = 3;

    beamformer(std::vector<baseband*> inputs, double centre);

    bool several() const { return d_inputs.size() > 1; }
    const beam_list& beams() const { return d_list; }

    /// Extends the beams over the new input.
    void advance(bool ended);
    /// For when nothing is being received. Now and then it sees whether other beams would suit the
    /// input better. If so it makes all that is held again, and returns true.
    bool aim_again();
    /// Sparks that come too thickly to be removed from each input can still be nulled, but only if
    /// nothing has tried, since that spoils what the inputs share.
    bool wants_sparks_left() const { return head() < d_thick_until; }
    void set_centre(double centre);
    /// Nothing before `time` will be read again.
    void release(double time);
    /// The most by which the beams lag the input, in symbols.
    double latency() const;

    /// An input without its DC, in step with the beams.
    excerpt read_input(std::size_t input, resampler& filter, const oscillator& carrier,
                       interval when, double step) const;
    const std::vector<baseband*>& inputs() const { return d_inputs; }

private:
    double head() const;
    void learn_dc();
    snapshots snapshot(interval when);
    bool aim();
    void fill(double end);

    std::vector<baseband*> d_inputs;
    std::vector<resampler> d_wide, d_broad;
    std::deque<baseband> d_beams;
    beam_list d_list;

    oscillator d_mixer;
    signal d_dc;
    std::vector<float> d_dc_scatter;
    std::vector<double> d_delays;
    beam_weights d_weights; // empty until there is enough input
    double d_dc_end = 0;    // of the input that it was learned from
    double d_filled = 0;
    double d_released = 0;
    double d_aimed = 0;
    double d_thick_until = 0;
};

} // namespace gr::correntropy::dsp
