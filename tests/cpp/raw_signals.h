// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/resampler.h"
#include "dsp/simulate/channel_kernel.h"
#include "signals.h"

namespace gr::correntropy::dsp {

/// A simulated capture, and a baseband that holds all of it.
struct raw_link {
    signal sent;
    signal samples;
    baseband held;

    /// The link's symbol rate is 1.
    raw_link(const radio_link& air, int count, const char* constellation = "qpsk",
             double snr_db = 25)
        : sent(link<cfloat>(count, {1}, 1, 1, constellation_points(constellation)).sent),
          held(air.sample_rate, false) {
        channel_kernel channel(air);
        output_items made;
        channel.process(sent.data(), sent.size(), made);
        channel.flush(made);
        const double noise = air.sample_rate * std::pow(10, -snr_db / 10);
        samples = gaussian<cfloat>(int(made.values.size()), 7, float(std::sqrt(noise)));
        std::transform(samples.begin(), samples.end(), made.values.begin(), samples.begin(),
                       std::plus());
        std::copy(samples.begin(), samples.end(), held.extend(int(samples.size())));
    }
};

inline signal tone_of(double frequency, int count, cfloat amplitude = 1) {
    signal x(count);
    for (int n = 0; n < count; ++n) {
        x[n] = amplitude * phasor(frequency * n);
    }
    return x;
}

inline double decibels(double ratio) { return 10 * std::log10(ratio + 1e-30); }

/// The mean power of the difference, from index `first` on.
inline double distance_db(const signal& a, const signal& b, std::size_t first = 0) {
    double total = 0;
    for (std::size_t k = first; k < a.size(); ++k) {
        total += power(a[k] - b.at(k));
    }
    return decibels(total / double(a.size() - first));
}

} // namespace gr::correntropy::dsp
