// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/simd/targets.h"

#include "dsp/core/checks.h"

#include <gnuradio/correntropy/simd.h>
#include <hwy/targets.h>

namespace gr::correntropy {
namespace {

/// Best first. The baseline always runs, whatever Highway makes of the processor.
std::vector<int64_t> usable_targets() {
    std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
    if (std::find(targets.begin(), targets.end(), HWY_STATIC_TARGET) == targets.end()) {
        targets.push_back(HWY_STATIC_TARGET);
    }
    return targets;
}

// Read once: Highway reports only the forced target after set_simd_target().
const std::vector<int64_t>& available() {
    static const std::vector<int64_t> targets = usable_targets();
    return targets;
}

} // namespace

std::vector<std::string> simd_targets() {
    std::vector<std::string> names;
    for (const int64_t target : available()) {
        names.emplace_back(hwy::TargetName(target));
    }
    return names;
}

std::string simd_target() { return hwy::TargetName(usable_targets().front()); }

void set_simd_target(const std::string& name) {
    std::string known;
    for (const int64_t target : available()) {
        if (name == hwy::TargetName(target)) {
            hwy::SetSupportedTargetsForTest(target);
            return;
        }
        known += std::string(known.empty() ? "" : ", ") + hwy::TargetName(target);
    }
    dsp::refuse("name must be one of ", known, ", got \"", name, "\"");
}

} // namespace gr::correntropy
