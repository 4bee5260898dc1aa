// SPDX-License-Identifier: GPL-3.0-or-later
// Quick stand-ins for library functions. A plain loop of them vectorises.
#pragma once

#include <cstdint>
#include <cstring>

namespace gr::correntropy::dsp {

/// log2 of a positive value, exact at powers of two and linear between them.
inline float rough_log2(float value) {
    std::int32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return float(bits) * 0x1p-23F - 127;
}

/// exp(-cost) within 0.02%, for costs from -80 to 80.
inline float rough_decay(float cost) {
    const float power = 127 - 1.44269504F * cost;
    const auto whole = std::int32_t(power);
    const float f = power - float(whole);
    const std::int32_t bits = whole << 23;
    float scale = 0;
    std::memcpy(&scale, &bits, sizeof scale);
    return scale * (1 + f * (0.695502F + f * (0.226270F + f * 0.078024F)));
}

} // namespace gr::correntropy::dsp
