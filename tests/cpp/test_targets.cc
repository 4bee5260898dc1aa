// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/simd/targets.h"
#include "signals.h"

#include <hwy/targets.h>

using namespace gr::correntropy;

TEST_CASE("a processor on which Highway finds no vector target still has a target") {
    const std::string before = simd_targets().front();
    // What Highway 1.0 makes of a Raspberry Pi 4, which has NEON but no AES.
    hwy::SetSupportedTargetsForTest(HWY_SCALAR);
    const std::string target = simd_target();
    set_simd_target(before);
    CHECK(target == simd_targets().back());
#if defined(__aarch64__)
    CHECK(target.rfind("NEON", 0) == 0);
#endif
}
