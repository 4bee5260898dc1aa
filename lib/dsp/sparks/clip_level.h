// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/sample.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace gr::correntropy::dsp {

/// Finds where a converter or a limiter clips, from sparks that reach the very same height.
template <class T>
class clip_level {
public:
    /// Takes note of a sample of a spark. `index` tells one that is shown again.
    void observe(T sample, std::int64_t index) {
        const auto sizes = sizes_of(sample);
        for (std::size_t n = 0; n < sizes.size(); ++n) {
            rail& own = d_rails[n];
            if (std::abs(sizes[n] - own.highest) < same * sizes[n] && index != own.index) {
                own = {own.highest, own.index, own.highest};
            } else if (std::abs(sizes[n] - own.proved) < same * sizes[n]) {
                own.age = 0;
            } else if (++own.age > memory) {
                own = {};
            } else if (sizes[n] > own.highest) {
                own.highest = sizes[n];
                own.index = index;
            }
        }
    }

    bool clips(T sample) const {
        const auto sizes = sizes_of(sample);
        const auto at = [&](int n) {
            return std::abs(sizes[n] - d_rails[n].proved) < near * sizes[n];
        };
        return at(0) || at(1);
    }

private:
    static constexpr float same = 1e-5F;
    /// The two ends of an 8-bit range differ by this much in power.
    static constexpr float near = 0.02F;
    static constexpr int memory = 4096; // samples of sparks

    struct rail {
        float highest = 0; // power
        std::int64_t index = 0;
        float proved = 0; // the power that was reached twice
        int age = 0;
    };

    /// Of the larger part, and of the whole.
    static std::array<float, 2> sizes_of(T sample) {
        return {std::max(power(std::real(sample)), power(std::imag(sample))), power(sample)};
    }

    std::array<rail, 2> d_rails{};
};

} // namespace gr::correntropy::dsp
