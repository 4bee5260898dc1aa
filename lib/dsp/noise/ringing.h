// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/sample.h"

#include <array>
#include <string>

namespace gr::correntropy::dsp {

/// The impulse response of a radio's last filter, at unit energy.
class filter_response {
public:
    static constexpr double least_bandwidth = 0.02;

    /// `kind` is "digital" or "analogue", and `bandwidth` the cutoff in cycles a sample.
    filter_response(const std::string& kind, double bandwidth);

    int length() const { return int(duration / d_bandwidth); }
    /// `time` samples after the impulse, from 0 to length().
    float at(double time) const;

    /// In cycles of the cutoff.
    static constexpr int duration = 8;
    static constexpr int steps = 2048;
    using table = std::array<float, steps + 2>;

private:
    const table* d_table;
    double d_bandwidth;
};

/// The ringing that is still to come of the sparks so far.
template <class T>
class ringing {
public:
    /// A spark `age` samples before the next one, from 0 to 1.
    void strike(const filter_response& response, double age, T size) {
        for (int k = 0; k < response.length(); ++k) {
            d_pending[(d_next + k) % d_pending.size()] += size * response.at(age + k);
        }
    }

    T next() {
        const T sample = d_pending[d_next];
        d_pending[d_next] = 0;
        d_next = (d_next + 1) % d_pending.size();
        return sample;
    }

private:
    std::array<T, 512> d_pending{};
    static_assert(filter_response::duration / filter_response::least_bandwidth < 512);
    std::size_t d_next = 0;
};

} // namespace gr::correntropy::dsp
