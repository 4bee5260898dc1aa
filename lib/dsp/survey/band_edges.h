// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/fourier.h"

namespace gr::correntropy::dsp {

/// The spectrum of a whole window, from which narrow bands are cut.
class window_spectrum {
public:
    explicit window_spectrum(excerpt x) : d_start(x.start), d_duration(x.duration()) {
        x.normalise();
        taper(x.samples, 0.02);
        d_bins = dft(x.samples, power_of_two(x.size()));
        d_period = x.step * double(d_bins.size());
    }

    const signal& bins() const { return d_bins; }
    /// Bins in this width of frequency.
    int bins_in(double width) const { return int(std::lround(width * d_period)); }
    double frequency_of(int index) const { return index / d_period; }

    /// The signal whose bin k is `value(k)`, for k within `reach` of 0. It is sampled fast enough
    /// for the slow part of a product of two to be free of aliases.
    template <class Value>
    excerpt band(int reach, Value value) const {
        signal cut(power_of_two(3 * reach + 1));
        for (int k = -reach; k <= reach; ++k) {
            bin(cut, k) = value(k);
        }
        excerpt x{inverse_dft(cut), d_start, d_period / double(cut.size())};
        x.samples.resize(std::size_t(std::ceil(d_duration / x.step)));
        return x;
    }

private:
    double d_start;
    double d_duration;
    double d_period;
    signal d_bins;
};

} // namespace gr::correntropy::dsp
