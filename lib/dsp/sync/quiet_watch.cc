// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/quiet_watch.h"

#include "dsp/survey/signal_search.h"

namespace gr::correntropy::dsp {
namespace {

constexpr double watch_step = 128; // symbols
constexpr int steps_held = int(signal_search::longest_window / watch_step);
// A faint clock may take several windows to show, or may replace a signal of the very same
// spectrum. So the search stays awake at first, and for one window in each so many steps.
constexpr int wakeful_steps = 4 * steps_held;
constexpr int steps_between_wakings = 48 * steps_held;

} // namespace

quiet_watch::quiet_watch(const baseband& input, const signal_format& format)
    : d_input(input), d_spectra(input, format.has_carrier ? format.capture_range() : 0),
      d_segments(int(std::ceil(watch_step / d_spectra.hop()))) {}

void quiet_watch::restart(double time, double centre) {
    if (centre != d_centre || time > d_time + signal_search::longest_window / 8.0) {
        forget();
    }
    d_time = std::max(d_time, time);
    d_centre = centre;
}

void quiet_watch::forget() {
    d_quiet_steps = 0;
    d_recent.clear();
    d_usual = {};
}

bool quiet_watch::quiet_until(double head) {
    const double step = d_segments * d_spectra.hop();
    bool quiet = true;
    while (d_spectra.wide_enough() && d_time + step <= head) {
        const cfloat dc = d_input.mean({d_time, d_time + step});
        d_spectra.take({{d_time, 0, d_centre}, dc, {}}, d_time, d_segments);
        d_time += step;
        if (!next_is_usual()) {
            forget();
            quiet = false;
        }
    }
    return quiet && d_quiet_steps >= wakeful_steps &&
           d_quiet_steps % steps_between_wakings >= steps_held && !d_spectra.leaky(d_usual);
}

/// Short windows show bursts, and long ones weak signals. Those of each length overlap by half.
bool quiet_watch::next_is_usual() {
    d_usual.add(d_recent.emplace_front(d_spectra.sum(0, d_segments)));
    d_recent.resize(std::min<std::int64_t>(++d_quiet_steps, steps_held));
    band_spectra::powers window;
    for (int n = 0, length = 1; n < int(d_recent.size()); ++n) {
        window.add(d_recent[n]);
        if (n + 1 < length) {
            continue;
        }
        if (!d_spectra.flat(d_spectra.whitened(window, d_usual))) {
            return false;
        }
        if (d_quiet_steps % length != 0) {
            break;
        }
        length *= 2;
    }
    return d_spectra.steady(d_usual);
}

} // namespace gr::correntropy::dsp
