// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/alphabet.h"

#include <array>
#include <memory>

namespace gr::correntropy::dsp {

/// exp(j (phase + frequency (k - middle))), in radians, about the middle of a window.
struct spectral_line {
    float phase = 0;
    float frequency = 0;
};

/// Finds the carrier of roughly equalized symbols from a spectral line.
///
/// Multiplying each symbol's angle by `harmonic()` wipes off the data. Weighting it by how well
/// that works at its radius makes the line strong for cross QAM and APSK too.
class carrier_search {
public:
    /// The widest offset that is searched, in cycles a symbol.
    static constexpr float widest_offset = 0.02F;

    explicit carrier_search(const alphabet<cfloat>& symbols);
    ~carrier_search();

    /// The phase is found only up to a multiple of 2 pi / harmonic().
    int harmonic() const { return d_harmonic; }

    /// `y` has unit power; `excess_variance` is each output's extra error power.
    spectral_line blind(view<cfloat> y, view<float> excess_variance);
    spectral_line trained(view<cfloat> y, view<cfloat> symbols);

private:
    static constexpr int rings = 48;
    struct transform;

    int ring_of(float radius) const { return std::min(int(radius * d_rings_per_unit), rings); }
    template <class Sample>
    spectral_line strongest_line(int count, int harmonic, Sample sample);

    float d_rings_per_unit;
    int d_harmonic = 1;
    std::array<cfloat, rings + 1> d_weights{};
    std::unique_ptr<transform> d_transform;
};

} // namespace gr::correntropy::dsp
