// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/constellation.h"
#include "dsp/core/views.h"

namespace gr::correntropy::dsp {

struct quality {
    double mer = 0;
    bool locked = false;
};

/// Keeps the latest outputs and judges them only when asked, so that streaming pays for a copy.
template <class T>
class quality_meter {
public:
    /// `points` is null for an adaptive filter, which is judged against its desired signal.
    explicit quality_meter(const constellation<T>* points)
        : d_points(points), d_output(capacity), d_desired(capacity) {}

    void add(view<T> output, view<T> desired, int count);
    quality measure() const;

private:
    static constexpr int capacity = 1024;

    quality against_points() const;
    quality against_desired() const;

    const constellation<T>* d_points;
    buffer<T> d_output;
    buffer<T> d_desired;
    int d_next = 0;
    int d_count = 0;
};

} // namespace gr::correntropy::dsp
