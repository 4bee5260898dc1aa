// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/track/phase_filters.h"

namespace gr::correntropy::dsp {
namespace {

/// Standard deviations, in radians and symbols.
struct unsteadiness {
    double walk;           // of the phase, in one symbol
    double frequency_walk; // the same
    double sweep_walk;
    double first_sweep; // before anything is measured
};

constexpr unsteadiness kinds[] = {
    // From a crystal to a noisy oscillator
    {1e-4, 1e-9, 1e-13, 1e-9},
    {6e-4, 3e-7, 0, 1e-8},
    {2e-3, 1e-6, 0, 1e-7},
    {5e-3, 3e-6, 1e-9, 1e-6},
    {1.2e-2, 1e-5, 1e-8, 1e-5},
    {2.5e-2, 3e-5, 3e-8, 1e-4},
    {6e-2, 1e-4, 1e-7, 1e-4},
    // From a slow drift to a low satellite pass
    {1e-4, 0, 3e-10, 3e-7},
    {3e-4, 0, 3e-9, 5e-6},
    {1e-3, 0, 3e-8, 5e-5},
    {2e-3, 0, 5e-7, 6e-4},
    // A frequency that wobbles, or is retuned in steps
    {1e-3, 4e-5, 0, 1e-6},
    {2e-3, 2.5e-4, 1e-7, 1e-4},
    {5e-3, 1.5e-3, 1e-6, 6e-4}};

constexpr double memory = 2048; // symbols over which predictions are scored
// In log-likelihood: what a filter needs to take over, and how far behind it wakes.
constexpr double lead = 2;
constexpr double waking_lag = 10;
// Filters that are far behind sleep, until a measurement is this far out or so many symbols pass.
constexpr double waking_deviations = 2.7;
constexpr int longest_sleep = 4096;
// The steadiest filter starts this far ahead, since a wider one risks slips on a weak signal.
constexpr double head_start = 3;
// A filter whose error is above this share of the margin could not hold the phase anyway.
constexpr double widest_error = 0.3;
// One that nearly could not, and would hide its own slips, needs this much more lead.
constexpr double risky_lead = 15;

} // namespace

void phase_filters::start(const carrier& fitted, symbol_index position, double variance,
                          int symbols) {
    // The ends of a line that was fitted to n symbols, with slack for a stale or bent one.
    const double n = std::max(symbols, 4);
    const double phase = std::min(16 * variance / n, power(d_margin));
    for (int i = 0; i < filters; ++i) {
        const double walk = power(kinds[i].walk);
        const double sweep = power(kinds[i].first_sweep);
        d_all[i] = {std::remainder(fitted.phase_at(position), 2 * M_PI),
                    fitted.frequency,
                    0,
                    phase + walk * n / 4 + sweep * power(n * n / 12),
                    0,
                    0,
                    3 * phase / (n * n) + walk / n + sweep * n * n / 4,
                    0,
                    sweep,
                    i == 0 ? 0 : -head_start};
    }
    d_best = 0;
    d_epoch = position;
    d_time = 0;
    d_until_waking = longest_sleep;
}

double phase_filters::surprise(int count, double error, double variance) const {
    // A wider filter that is not far behind would not be surprised.
    double widest = 0;
    for (int i = 0; i < filters; ++i) {
        widest = d_all[i].score > -waking_lag / 2
                     ? std::max(widest, d_all[i].pp + stray_of(i, count))
                     : widest;
    }
    return std::abs(error) / std::sqrt(widest + variance);
}

void phase_filters::update(symbol_index first, int count, double phase, double variance) {
    static_assert(std::size(kinds) == filters);
    const double time = (count - 1) / 2.0;
    const double t = double(first - d_epoch) + time - d_time;
    const double h = t * t / 2;
    const double fading = 1 - count / memory;
    const carrier expected = line(first, count);
    d_until_waking -= count;
    if (d_until_waking <= 0 || surprise(count, phase - expected.phase - expected.frequency * time,
                                        variance) > waking_deviations) {
        wake();
    }
    for (int i = 0; i < filters; ++i) {
        filter& f = d_all[i];
        if (f.asleep()) {
            continue;
        }
        const double walk = power(kinds[i].walk);
        const double drift = power(kinds[i].frequency_walk) * t;
        const double jerk = power(kinds[i].sweep_walk) * t;
        f.phase += t * f.frequency + h * f.sweep;
        f.frequency += t * f.sweep;
        const double pf = f.pf + t * f.ff + h * f.fs;
        const double ps = f.ps + t * f.fs + h * f.ss;
        const double fs = f.fs + t * f.ss;
        f.pp += t * (f.pf + pf) + h * (f.ps + ps) + walk * t + drift * t * t / 3 + jerk * h * h / 5;
        f.ff += t * (f.fs + fs) + drift + jerk * t * t / 3;
        f.pf = pf + t * ps + drift * t / 2 + jerk * h * t / 4;
        f.ps = ps + jerk * h / 3;
        f.fs = fs + jerk * t / 2;
        f.ss += jerk;

        // The mean of a parabola lies above its middle.
        const double error = phase - f.phase - f.sweep * count * count / 24;
        const double spread = f.pp + variance;
        const double per_spread = 1 / spread;
        f.score = fading * f.score - (error * error * per_spread + std::log(float(spread))) / 2;
        const double gain_p = f.pp * per_spread;
        const double gain_f = f.pf * per_spread;
        const double gain_s = f.ps * per_spread;
        f.phase += gain_p * error;
        f.frequency += gain_f * error;
        f.sweep += gain_s * error;
        f.ss -= gain_s * f.ps;
        f.fs -= gain_f * f.ps;
        f.ff -= gain_f * f.pf;
        f.ps -= gain_p * f.ps;
        f.pf -= gain_p * f.pf;
        f.pp -= gain_p * f.pp;
    }
    d_epoch = first;
    d_time = time;
    choose();
}

void phase_filters::choose() {
    for (int i = 0; i < filters; ++i) {
        if (d_all[i].score <= d_all[d_best].score) {
            continue;
        }
        const double risk =
            d_all[i].pp > d_all[d_best].pp ? d_all[i].pp / power(widest_error * d_margin) : 0;
        if (risk < 1 && d_all[i].score > d_all[d_best].score + lead + risky_lead * risk) {
            d_best = i;
        }
    }
    const double score = d_all[d_best].score;
    const double whole_turns = 2 * M_PI * double(std::int64_t(d_all[d_best].phase * (0.5 / M_PI)));
    for (filter& f : d_all) {
        f.score = f.asleep() ? f.score : std::min(f.score - score, hopeless);
        f.phase -= whole_turns;
    }
}

void phase_filters::wake() {
    for (int i = 0; i < filters; ++i) {
        if (filter& f = d_all[i]; f.asleep()) {
            f = d_all[d_best];
            f.ss = std::max(f.ss, power(kinds[i].first_sweep / 3));
            f.score = -waking_lag;
        }
    }
    d_until_waking = longest_sleep;
}

carrier phase_filters::line(symbol_index first, int count) const {
    const filter& f = d_all[d_best];
    const double middle = (count - 1) / 2.0;
    const double t = double(first - d_epoch) + middle - d_time;
    const double frequency = f.frequency + t * f.sweep;
    const double mean = f.phase + t * f.frequency + f.sweep * (t * t / 2 + count * count / 24.0);
    return {first, mean - frequency * middle, frequency};
}

double phase_filters::walk() const { return power(kinds[d_best].walk); }

double phase_filters::stray_of(int which, int symbols) const {
    const filter& f = d_all[which];
    const double n = symbols;
    return power(kinds[which].walk) * n + power(kinds[which].frequency_walk) * n * n * n / 3 +
           f.ff * n * n / 4 + (f.ss + power(f.sweep)) * power(n * n / 6);
}

} // namespace gr::correntropy::dsp
