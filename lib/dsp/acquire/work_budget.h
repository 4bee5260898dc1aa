// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cstdint>

namespace gr::correntropy::dsp {

/// Work is counted in symbols gone over, which does not depend on the machine or the clock.
using work = std::int64_t;

/// Work that may be spent. It starts full, and debts beyond `credit` times its size are forgiven.
class work_budget {
public:
    explicit work_budget(work size, int credit = 1)
        : d_size(size), d_deepest(credit * size), d_held(size) {}

    void earn(work amount) { d_held = std::min(d_held + amount, d_size); }
    void spend(work amount) { d_held = std::max(d_held - amount, -d_deepest); }
    void top_up(work least) { d_held = std::max(d_held, least); }
    /// At most 1, and negative in debt.
    float fullness() const { return float(d_held) / float(d_size); }

private:
    work d_size;
    work d_deepest;
    work d_held;
};

} // namespace gr::correntropy::dsp
