// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace gr::correntropy::dsp {

/// The median of a window's energy at nine moments, spaced so that an impulse raises only two.
class typical_energy {
public:
    explicit typical_energy(int window) : d_spacing(std::max((window + 1) / 2, 4)) {}

    void add(float energy) {
        if (d_wait-- > 0) {
            return;
        }
        d_wait = d_spacing - 1;
        d_recent[d_taken++ % d_recent.size()] = energy;
        auto sorted = d_recent;
        const std::size_t count = std::min(d_taken, sorted.size());
        std::nth_element(sorted.begin(), sorted.begin() + count / 2, sorted.begin() + count);
        d_median = sorted[count / 2];
    }

    float value() const { return d_median; }

    void forget() {
        d_wait = 0;
        d_taken = 0;
    }

private:
    int d_spacing;
    int d_wait = 0;
    std::size_t d_taken = 0;
    std::array<float, 9> d_recent{};
    float d_median = 0;
};

} // namespace gr::correntropy::dsp
