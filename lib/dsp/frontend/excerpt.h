// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/oscillator.h"

namespace gr::correntropy::dsp {

/// A stretch of time.
struct interval {
    double start = 0;
    double end = 0;

    double length() const { return end - start; }
    double middle() const { return (start + end) / 2; }
};

/// Evenly spaced samples, and when they were taken.
struct excerpt {
    signal samples;
    double start = 0;
    double step = 1;

    int size() const { return int(samples.size()); }
    double duration() const { return step * size(); }
    double time(double index) const { return start + step * index; }
    double middle() const { return time((size() - 1) / 2.0); }

    /// With `wave` turned to a standstill.
    excerpt mixed_down(const oscillator& wave) const {
        excerpt mixed = *this;
        stream_ops::mix(samples.data(), size(), (-wave).sampled(start, step), mixed.samples.data());
        return mixed;
    }

    void add(cfloat amplitude, const oscillator& wave) {
        stream_ops::add_tone(amplitude, wave.sampled(start, step), size(), samples.data());
    }

    /// Whether the two part by a cycle or more over its length.
    bool resolves(const oscillator& a, const oscillator& b) const {
        return std::abs((a - b).frequency_at(middle())) * duration() >= 1;
    }

    excerpt every_other(int first) const {
        excerpt half{{}, time(first), 2 * step};
        for (int k = first; k < size(); k += 2) {
            half.samples.push_back(samples[k]);
        }
        return half;
    }

    /// The sum of each `run` samples.
    excerpt summed(int run) const {
        excerpt sums{signal((size() + run - 1) / run), time((run - 1) / 2.0), step * run};
        for (int n = 0; n < sums.size(); ++n) {
            for (int k = n * run; k < std::min(size(), (n + 1) * run); ++k) {
                sums.samples[n] += samples[k];
            }
        }
        return sums;
    }

    double mean_power() const {
        double total = 0;
        for (const cfloat x : samples) {
            total += power(std::complex<double>(x));
        }
        return total / std::max(size(), 1);
    }

    /// Scales it to unit power, and returns its RMS before that.
    double normalise() {
        const double rms = std::sqrt(mean_power()) + 1e-30;
        for (cfloat& x : samples) {
            x *= float(1 / rms);
        }
        return rms;
    }
};

} // namespace gr::correntropy::dsp
