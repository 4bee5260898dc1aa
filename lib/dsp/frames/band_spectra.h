// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/fft.h"
#include "dsp/frontend/baseband.h"

#include <array>

namespace gr::correntropy::dsp {

/// Short spectra of the band that is searched, which tell steady white noise from all else.
///
/// A signal raises a box one symbol rate wide above the rest of the band. That shows long before
/// its clock or its known symbols do, and costs far less to look for.
class band_spectra {
public:
    static constexpr int segment_size = 64; // samples

    /// The power below each bin, over some segments.
    struct powers {
        std::array<double, segment_size + 1> below{};
        std::int64_t segments = 0;

        double in(int first, int bins) const { return below[first + bins] - below[first]; }
        void add(const powers& more);
    };

    /// `widest_offset` is that of a carrier; 0 for real baseband.
    band_spectra(const baseband& input, double widest_offset);

    /// False if the sample rate is too low for a box at each carrier.
    bool wide_enough() const { return boxes() > 1 && boxes() + 1 >= 2 * d_widest_offset * d_hop; }
    /// A segment's length, in nominal symbols.
    double hop() const { return d_hop; }
    /// The contrast that a signal gives, on average. `snr` is its Es/N0 as a ratio.
    double contrast_of(double snr, int segments) const;

    void take(const tuning& tuned, double start, int segments);
    powers sum(int first, int segments) const;
    /// Whether none of those taken is louder than chance allows, for the level of `usual`.
    bool steady(const powers& usual) const;

    /// How far the best box for carriers at these offsets stands out, in standard deviations.
    double contrast(const powers& seen, double lowest, double highest) const;
    /// Whether no box stands above or below the rest by more than chance allows.
    bool flat(const powers& seen) const;
    /// With each bin divided by its power in `usual`.
    powers whitened(const powers& seen, const powers& usual) const;
    /// Whether something leaks so strongly that it could hide a signal at some carrier.
    bool leaky(const powers& seen) const;

private:
    int boxes() const { return d_bins - d_box + 1; }
    int box_at(double offset) const {
        return std::clamp(int(offset * d_hop + boxes() / 2.0), 0, boxes() - 1);
    }
    double leakage(const powers& seen) const;
    double sensitivity(std::int64_t segments) const;
    /// The mean power in a box, and its standard deviation.
    std::pair<double, double> chance(const powers& seen) const;

    const baseband& d_input;
    double d_widest_offset;
    double d_hop;   // also the bins in a symbol rate
    int d_bins;     // that are watched
    int d_box;      // bins
    double d_share; // of the bins that are independent

    fft d_transform{segment_size};
    signal d_samples;
    std::vector<powers> d_before; // each segment
};

} // namespace gr::correntropy::dsp
