// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/model/symbol_ops.h"
#include "dsp/simd/array_ops.h"

#include <vector>

namespace gr::correntropy::dsp {

/// The least error power that is believed.
inline constexpr float least_noise = 1e-9F;
/// A score must beat the impostors' by this much to count as better.
inline constexpr float impostor_clearance = 0.02F;

/// The constellation moved to zero mean and unit power, with what blind work needs to know of it.
///
/// The score of some outputs is their correntropy with the nearest points, under a kernel that
/// ends half way to the next point: 1 for clean symbols, and `noise_score` for Gaussian noise.
template <class T>
struct alphabet {
    explicit alphabet(const constellation<T>& given);

    T centre; // the given points are centre + scale * points
    float scale;
    constellation<T> points;
    int symmetry;       // rotations that map the points onto themselves; for reals, 1 or 2
    float impropriety;  // |E A^2|^2 on a complex stream: 1 for points on a line
    float noise_score;    // the best score that Gaussian noise shows at any gain
    float impostor_score; // the same for any non-signal: uniform noise or a spinning constellation

    bool fills_plane() const { return is_complex<T> && impropriety <= 0.25F; }

    /// Kernel widths for outputs whose quiet error power is `noise`.
    kernel_widths widths(float noise) const {
        return {power(points.spacing() / 2), (is_complex<T> ? 14.0F : 24.0F) * noise, 3 * noise};
    }

    /// The error power that gives this mean of residual_sums::clipped, once widths() agrees.
    static float noise_from(float mean_clipped) {
        return std::max(mean_clipped / (is_complex<T> ? 0.95F : 0.858F), least_noise);
    }
};

/// Evenly spread Gaussian samples of unit power, for working out a constellation's statistics.
template <class T>
std::vector<T> reference_noise(int count);

} // namespace gr::correntropy::dsp
