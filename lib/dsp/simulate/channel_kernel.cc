// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/simulate/channel_kernel.h"

#include "dsp/core/checks.h"
#include "dsp/frontend/pulse.h"

namespace gr::correntropy::dsp {
namespace {

// Rounding each instant to this grid leaves interference 65 dB down.
constexpr int phases = 1024;
constexpr double longest_delay = 1000;
constexpr std::size_t most_paths = 64;
constexpr int batch = 4096; // symbols between clearing out the old ones

radio_link checked(radio_link link) {
    check_positive("sample_rate", link.sample_rate);
    check_positive("symbol_rate", link.symbol_rate);
    check_range("sample_rate / symbol_rate", link.sample_rate / link.symbol_rate, 1.0, 10'000.0);
    check_range("frequency", link.frequency, -link.sample_rate / 2, link.sample_rate / 2);
    check_range("rolloff", link.rolloff, 0.05, 1.0);
    check_range("clock_error", link.clock_error, -0.1, 0.1);
    check_range("sweep", link.sweep, -power(link.symbol_rate), power(link.symbol_rate));
    check_range("doppler_spread", link.doppler_spread, 0.0, link.symbol_rate / 10);
    check_range<std::size_t>("the number of delays", link.delays.size(), 1, most_paths);
    for (const double delay : link.delays) {
        check_range("delays", delay, 0.0, longest_delay);
    }
    check_taps("gains", link.gains, link.delays.size());
    if (link.keying != "plain" && link.keying != "oqpsk" && link.keying != "pi4qpsk") {
        refuse("keying must be plain, oqpsk or pi4qpsk, got ", link.keying);
    }
    return link;
}

} // namespace

// What is cut off the pulse is 55 dB down.
channel_kernel::channel_kernel(radio_link link)
    : d_link(checked(std::move(link))), d_reach(int(6 + 4 / d_link.rolloff)) {
    for (int phase = 0; phase < phases; ++phase) {
        for (int k = 0; k < 2 * d_reach; ++k) {
            const double t = (phase + 0.5) / phases + d_reach - 1 - k;
            d_pulse.push_back(float(root_raised_cosine(t, d_link.rolloff)));
        }
    }
    reset();
}

void channel_kernel::reset() {
    std::mt19937_64 source(d_link.seed);
    d_fading.clear();
    for (std::size_t path = 0; path < d_link.delays.size(); ++path) {
        d_fading.emplace_back(source);
    }
    d_phase = d_swept = 0;
    d_erased = 0;
    begin_stream();
}

void channel_kernel::begin_stream() {
    const int past = d_reach + int(longest_delay) + 2;
    d_rays.clear();
    for (const double delay : d_link.delays) {
        d_rays.push_back({delay, signal(past)});
        if (d_link.keying == "oqpsk") {
            d_rays.push_back({delay + 0.5, signal(past)});
        }
    }
    d_marks.clear();
    d_first = -past;
    d_symbols = 0;
    d_time = 0;
}

void channel_kernel::set(double radio_link::*number, double value) {
    radio_link changed = d_link;
    changed.*number = value;
    d_link = checked(std::move(changed));
}

void channel_kernel::process(const cfloat* symbols, std::size_t count, output_items& out) {
    for (std::size_t k = 0; k < count; ++k) {
        d_erased += int(!usable(symbols[k]));
        send(usable(symbols[k]) ? symbols[k] : 0);
        sample_until(double(d_symbols - d_reach), out);
    }
}

void channel_kernel::flush(output_items& out) {
    for (ray& each : d_rays) {
        each.symbols.resize(each.symbols.size() + d_reach);
    }
    sample_until(double(d_symbols), out);
    begin_stream();
}

void channel_kernel::send(cfloat symbol) {
    if (d_link.keying == "pi4qpsk") {
        symbol *= phasor(double(d_symbols % 8) / 8);
    }
    const double deviation = d_link.doppler_spread / 2 / d_link.symbol_rate;
    const bool staggered = d_rays.size() > d_fading.size();
    auto next = d_rays.begin();
    for (std::size_t path = 0; path < d_fading.size(); ++path) {
        const cfloat gain =
            d_link.gains[path] * (deviation > 0 ? d_fading[path].next(deviation) : 1);
        next++->symbols.push_back(gain * (staggered ? symbol.real() : symbol));
        if (staggered) {
            next++->symbols.push_back(gain * cfloat(0, symbol.imag()));
        }
    }
    if (++d_symbols - d_first > 2 * batch) {
        for (ray& each : d_rays) {
            each.symbols.erase(each.symbols.begin(), each.symbols.begin() + batch);
        }
        d_first += batch;
    }
}

cfloat channel_kernel::arriving(const ray& from) const {
    const double time = d_time - from.delay;
    const double whole = std::floor(time);
    const int phase = std::min(int((time - whole) * phases), phases - 1);
    const float* const pulse = &d_pulse[std::size_t(phase) * 2 * d_reach];
    const cfloat* const symbols = &from.symbols[std::int64_t(whole) - d_reach + 1 - d_first];
    cfloat sum = 0;
    for (int k = 0; k < 2 * d_reach; ++k) {
        sum += pulse[k] * symbols[k];
    }
    return sum;
}

void channel_kernel::sample_until(double end, output_items& out) {
    const double step = (1 + d_link.clock_error) * d_link.symbol_rate / d_link.sample_rate;
    for (; d_time < end; d_time += step) {
        for (; !d_marks.empty() && double(d_marks.front()) <= d_time + step / 2;
             d_marks.pop_front()) {
            out.events.push_back({out.values.size(), output_items::change::mark});
        }
        cfloat sum = 0;
        for (const ray& each : d_rays) {
            sum += arriving(each);
        }
        out.values.push_back(sum * phasor(d_phase));
        const double rise = d_link.sweep / d_link.sample_rate;
        d_phase = wrapped(d_phase + (d_link.frequency + d_swept + rise / 2) / d_link.sample_rate);
        d_swept += rise;
    }
}

} // namespace gr::correntropy::dsp
