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
            if (sizes[n] > own.power * (1 + same) || ++own.age > memory) {
                own = {sizes[n], index};
            } else if (sizes[n] > own.power * (1 - same) && index != own.index) {
                own.age = 0;
                own.proved = true;
            }
        }
    }

    bool clips(T sample) const {
        const auto sizes = sizes_of(sample);
        return (d_rails[0].proved && sizes[0] > near * d_rails[0].power) ||
               (d_rails[1].proved && sizes[1] > near * d_rails[1].power);
    }

private:
    static constexpr float same = 1e-5F;
    /// The two ends of an 8-bit range differ by this much in power.
    static constexpr float near = 0.98F;
    static constexpr int memory = 4096; // samples of sparks

    struct rail {
        float power = 0;
        std::int64_t index = 0;
        int age = 0;
        bool proved = false;
    };

    /// Of the larger part, and of the whole.
    static std::array<float, 2> sizes_of(T sample) {
        return {std::max(power(std::real(sample)), power(std::imag(sample))), power(sample)};
    }

    std::array<rail, 2> d_rails{};
};

} // namespace gr::correntropy::dsp
