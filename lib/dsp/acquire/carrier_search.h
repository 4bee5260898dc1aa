// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/fft.h"
#include "dsp/model/alphabet.h"

#include <array>
#include <map>

namespace gr::correntropy::dsp {

/// exp(j (phase + frequency (k - middle))), in radians, about the middle of a window.
struct spectral_line {
    float phase = 0;
    float frequency = 0;
    int harmonic = 1;   // the phase is found only up to a multiple of 2 pi / this
    float strength = 0; // its power, over what noise has at any one frequency
};

/// Finds the carrier of roughly equalized symbols from a spectral line.
///
/// Multiplying each symbol's angle by a harmonic wipes off the data. Weighting it by how well
/// that works at its radius makes the line strong for cross QAM and APSK too.
class carrier_search {
public:
    /// `widest_offset` is how far it looks, in cycles a symbol.
    carrier_search(const alphabet<cfloat>& symbols, float widest_offset);

    /// `y` has unit power; `excess_variance` is each output's extra error power. `noise` is against
    /// symbols of unit power.
    spectral_line blind(view<cfloat> y, view<float> excess_variance, float noise);
    spectral_line trained(view<cfloat> y, view<cfloat> symbols);

private:
    static constexpr int rings = 48;

    /// The best harmonic for one level of noise, and its weight at each radius.
    struct wiper {
        wiper(const alphabet<cfloat>& symbols, float deviation);
        int ring_of(float radius) const { return std::min(int(radius * rings_per_unit), rings); }

        float rings_per_unit;
        float strength = 0;
        int harmonic = 1;
        std::array<cfloat, rings + 1> weights{};
    };

    const wiper& wiper_for(float noise);
    spectral_line strongest_line(view<cfloat> wiped, int harmonic);

    const alphabet<cfloat>& d_symbols;
    float d_widest_offset;
    std::vector<wiper> d_wipers;     // by rising noise
    std::map<int, fft> d_transforms; // by size
};

} // namespace gr::correntropy::dsp
