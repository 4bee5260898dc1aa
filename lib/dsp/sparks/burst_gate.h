// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/sparks/scar.h"

#include <cstdint>
#include <vector>

namespace gr::correntropy::dsp {

/// Finds bursts of noise: stretches whose prediction errors rise, at least as much as their power
/// does, and soon fall again. A signal that starts stays for longer, and can be predicted.
class burst_gate {
public:
    /// In symbols. Anything longer is a new level.
    static constexpr double longest_burst = 64;

    struct verdict {
        scar left;
        bool blank; // the noise drowns the signal even within its band
    };

    explicit burst_gate(double sps);

    /// The next cell starts at this sample.
    void restart(std::int64_t position);
    /// Takes `count` such cells.
    void take(const cell_powers& cell, int count, std::vector<verdict>& found);
    std::int64_t position() const { return d_position; }
    /// The samples before this will not be named in a verdict.
    std::int64_t settled() const {
        return d_position - std::int64_t(d_open.size()) * cell_powers::length;
    }
    /// The most samples by which that lags.
    int latency() const { return (d_longest + 1) * cell_powers::length; }

private:
    bool is_calm(const cell_powers& cell) const;
    void watch(const cell_powers& cell, std::vector<verdict>& found);
    void judge(std::vector<verdict>& found) const;

    double d_sps;
    int d_longest; // cells
    std::int64_t d_position = 0;
    cell_powers d_usual{};
    int d_averaged = 0;
    std::vector<cell_powers> d_open; // since the errors rose
    int d_calm = 0;                  // of those, at the end
};

} // namespace gr::correntropy::dsp
