// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/sync/plan_design.h"

namespace gr::correntropy::dsp {

/// One run of a scratch detector, and the longest stretch for which it was locked.
struct trial {
    std::unique_ptr<symbol_detector> detector;
    int first = 0;
    int count = 0;

    trial(const signal& y, const signal_format& format, equalizer_plan plan,
          bool sequences = false) {
        constexpr double significant_mean = 9; // three standard deviations, squared
        const int symbols = int(y.size() / (2 * plan.beams.size()));
        const double variance = 2 * excerpt{y}.mean_power() * double(y.size()); // of the sum
        plan.centred = power(sum_of(y)) < significant_mean * variance;
        plan.seek_sequences = false;
        plan.frugal_after.reset();
        detector = symbol_detector::make(format, plan);
        if (sequences && !detector->preview(y.data(), symbols)) {
            return;
        }
        detector->feed(y.data(), symbols);
        detector->drain();
        const symbol_queue& outputs = detector->outputs();
        for (int start = 0; start < outputs.end(); ++start) {
            const auto stop = int(outputs.first_unlocked(start));
            if (stop - start > count) {
                first = start;
                count = stop - start;
            }
            start = stop;
        }
    }

    std::optional<equalizer_plan> plan_for(const signal& y, int reach) const {
        return plan_from_decisions(*detector, first, count, y, reach);
    }

    bool no_worse_than(const trial& other) const {
        return 2 * count > other.count &&
               (other.count == 0 || detector->readings().mer >= other.detector->readings().mer);
    }
};

} // namespace gr::correntropy::dsp
