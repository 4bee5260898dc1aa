// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/paths/link_samples.h"

namespace gr::correntropy::dsp {

struct path {
    static constexpr int longest_delay = 12;
    static constexpr std::size_t most = 20; // in a link

    float delay = 0; // symbols
    float power = 1; // its long-term mean
};

/// What lasts of a link while its paths fade. Powers are those of the samples times `gain`.
struct path_profile {
    static constexpr double least_spread = 1e-5;
    static constexpr double most_spread = 1e-2;

    sampling at;
    float gain = 1;
    std::vector<path> paths{path{}};
    double spread = least_spread; // the Doppler spectrum's deviation, in cycles a symbol
    float noise = 1;              // its density in the band
    double period_variance = 0;   // relative
    /// The evidence so far for a wider and for a narrower spread.
    double for_wider = 0;
    double for_narrower = 0;
    double unsearched = 0; // windows, since new paths were looked for

    /// Takes the carrier, clock and spread of another beam's profile.
    void follow(const path_profile& lead) {
        const auto later = float((at.time_of(lead.at.epoch) - lead.at.time) / at.period);
        for (path& each : paths) {
            each.delay =
                std::clamp<float>(each.delay + later, -path::longest_delay, path::longest_delay);
        }
        at = {lead.at.epoch, lead.at.time, lead.at.period, lead.at.frequency, at.dc, at.beam};
        period_variance = lead.period_variance;
        spread = lead.spread;
    }

    float power() const {
        float total = 0;
        for (const path& each : paths) {
            total += each.power;
        }
        return total;
    }
    std::vector<float> powers() const {
        std::vector<float> all(paths.size());
        std::transform(paths.begin(), paths.end(), all.begin(),
                       [](path each) { return each.power; });
        return all;
    }
};

/// A path's response to one symbol.
struct path_pulse {
    int first_lag = 0; // samples
    signal taps;

    path_pulse(const link_samples& samples, float delay, int reach)
        : first_lag(int(std::ceil((delay - float(reach)) * float(samples.rows())))) {
        taps.reserve(2 * reach * samples.rows() + 1);
        for (int lag = first_lag; float(lag) <= (delay + float(reach)) * float(samples.rows());
             ++lag) {
            taps.push_back(samples.pulse(lag, delay));
        }
    }

    int end_lag() const { return first_lag + int(taps.size()); }
    cfloat at(int lag) const {
        return lag >= first_lag && lag < end_lag() ? taps[lag - first_lag] : 0;
    }
    /// The sum of its conjugate times the other.
    cfloat overlap(const path_pulse& other) const {
        cfloat sum = 0;
        for (int lag = std::max(first_lag, other.first_lag);
             lag < std::min(end_lag(), other.end_lag()); ++lag) {
            sum += std::conj(taps[lag - first_lag]) * other.taps[lag - other.first_lag];
        }
        return sum;
    }
};

} // namespace gr::correntropy::dsp
