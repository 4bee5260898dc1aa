// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frontend/halfband.h"

#include "dsp/frontend/fourier.h"

#include <algorithm>

namespace gr::correntropy::dsp {
namespace {

// Enough for a neighbour 40 dB above a signal that needs 35 dB.
constexpr double stopband_db = 75;
constexpr int vector_padding = 16;

} // namespace

halfband::halfband(double passband) {
    // Kaiser's rules for the length and the window.
    const double length = (stopband_db - 8) / (2.285 * two_pi * (0.5 - 2 * passband));
    const int pairs = int(length / 4) + 2;
    for (int j = 0; j < pairs; ++j) {
        const int offset = 2 * j + 1;
        d_taps.push_back(float((j % 2 == 0 ? 1 : -1) / (M_PI * offset) *
                               kaiser(offset / (2.0 * pairs), 0.1102 * (stopband_db - 8.7))));
    }
    d_odds = pairs;
}

int halfband::decimate(cfloat* samples, int count) {
    const int pairs = int(d_taps.size());
    const std::size_t room = d_evens + d_odds + count / 2 + 1 + vector_padding;
    d_even.resize(std::max(d_even.size(), room));
    d_odd.resize(d_even.size());

    const cfloat* next = samples;
    if (d_odd_is_next && count > 0) {
        d_odd[d_odds++] = *next++;
        --count;
        d_odd_is_next = false;
    }
    stream_ops::deal(next, count / 2, d_even.data() + d_evens, d_odd.data() + d_odds);
    d_evens += count / 2;
    d_odds += count / 2;
    if (count % 2 == 1) {
        d_even[d_evens++] = next[count - 1];
        d_odd_is_next = true;
    }

    const int made = d_odds - 2 * pairs + 1;
    if (made <= 0) {
        return 0;
    }
    stream_ops::halfband(d_even.data(), d_odd.data(), d_taps.data(), pairs, made, samples);
    std::copy_n(d_even.begin() + made, d_evens -= made, d_even.begin());
    std::copy_n(d_odd.begin() + made, d_odds -= made, d_odd.begin());
    return made;
}

} // namespace gr::correntropy::dsp
