// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/fft.h"
#include "dsp/frontend/resampler.h"
#include "dsp/frontend/signal_format.h"
#include "dsp/survey/scanner.h"

namespace gr::correntropy::dsp {

/// Finds PSK, QAM and PAM by their spectral correlation.
///
/// In short spectra, X(f + 1/2) conj(X(f - 1/2)) turns at the clock's error, for each f within half
/// the roll-off of the carrier. The carrier that it gives is good to a few hundredths.
/// A null at the band's edge leaves only the rims of that range, which are then searched alone.
class clock_scanner final : public scanner {
public:
    clock_scanner(resampler& wide, const signal_format& format);

    void restart(double time, double centre) override;
    void release(double time) override;
    std::optional<sighting> look(interval window) override;

private:
    /// One short spectrum's products, by bin and summed round each trial carrier.
    struct segment {
        signal products;
        std::vector<float> levels; // by which they were divided
        std::vector<float> powers; // of the whole spectrum, with 0 in the middle
        signal sums;
        std::vector<float> variances;
    };

    /// The best clock for one trial carrier.
    struct trial {
        double strength = 0;
        double clock_error = 0;
    };

    /// In bins.
    struct hump {
        double middle;
        int width;
    };

    double middle_of(int index) const { return d_start + (index + 1) * d_hop; }
    int bin_of(int carrier) const { return d_half_width + carrier * d_carrier_step; }
    void transform_segment();
    void scan_segment();
    void sum_edges(segment& made);
    std::vector<trial> try_carriers(interval window, double needed) const;
    excerpt sums_of(int carrier, interval window) const;
    trial best_clock(int carrier, interval window) const;
    double noise_of(double variance) const;
    trial best_clock(const excerpt& sums, double variance) const;
    std::vector<int> bands_without_edges(interval window) const;
    std::optional<sighting> look_under_null(interval window) const;
    double centre_of_band(int carrier, interval window, double clock_error) const;
    hump hump_near(const signal& totals, int near, int reach) const;
    std::pair<int, int> segments_in(interval window) const;

    resampler& d_wide;
    bool d_has_carrier;
    int d_hop;          // symbols; a segment is twice as long
    int d_half_width;   // of the band edge, in bins
    int d_carrier_step; // bins
    int d_carriers;
    int d_bins;
    std::vector<float> d_window; // twice each, for I and Q; it moves 0 to the spectrum's middle
    std::vector<float> d_edge;   // the weight of each bin round a trial carrier
    aligned_vector<float> d_edge_taps, d_squared_edge_taps; // the same as filters

    double d_start = 0;
    double d_centre = 0;
    std::deque<segment> d_segments;
    std::vector<segment> d_spare; // for their memory
    signal d_samples;             // of the last segment
    fft d_transform;
    std::vector<float> d_levels;
    signal d_product_powers, d_variances;
};

} // namespace gr::correntropy::dsp
