// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/survey/scanner.h"

#include <algorithm>

namespace gr::correntropy::dsp {
namespace {

// The log-likelihood ratio by which a gap must be likelier than the signal: odds of 1,000.
constexpr double gap_evidence = 7;

} // namespace

interval extent_of(const excerpt& line, interval window, double strength) {
    // The run whose sum stands furthest above half its mean. The mean depends on the run.
    int first = 0;
    int last = line.size();
    const auto sum = [&line](int from, int to) {
        double total = 0;
        for (int k = from; k < to; ++k) {
            total += line.samples[k].real();
        }
        return total;
    };
    const double whole = sum(first, last);
    double mean = whole / line.size();
    for (int round = 0; round < 3; ++round) {
        double run = 0;
        double best = 0;
        for (int k = 0, from = 0; k < line.size(); ++k) {
            run += line.samples[k].real() - mean / 2;
            if (run <= 0) {
                run = 0;
                from = k + 1;
            } else if (run > best) {
                best = run;
                first = from;
                last = k + 1;
            }
        }
        mean = sum(first, last) / (last - first);
    }
    // One sample's noise power follows from the strength of the whole.
    const double noise = power(whole) / (strength * line.size()) + 1e-30;
    const auto absent = [&](int from, int to) {
        return mean * (mean * (to - from) - 2 * sum(from, to)) > gap_evidence * noise;
    };
    return {absent(0, first) ? line.time(first - 0.5) : window.start,
            absent(last, line.size()) ? line.time(last - 0.5) : window.end};
}

} // namespace gr::correntropy::dsp
