// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frontend/baseband.h"

#include <algorithm>

namespace gr::correntropy::dsp {

cfloat baseband::mean(interval when) const {
    const std::int64_t first = std::clamp(index_at(when.start), d_first, end());
    signal raw(std::clamp(index_at(when.end), first, end()) - first);
    read(first, int(raw.size()), {}, raw.data());
    return cfloat(sum_of(raw) / std::max(double(raw.size()), 1.0));
}

void baseband::restart(const oscillator& mixer) {
    d_first = index_at(mixer.epoch);
    d_count = 0;
    d_mixers = {mixer};
}

cfloat* baseband::extend(int count) {
    d_count += count;
    d_samples.resize(std::max(d_samples.size(), std::size_t(d_count)));
    return d_samples.data() + d_count - count;
}

void baseband::amend(double time, double sps, cfloat change) {
    const std::int64_t nearest = index_at(time);
    const int reach = d_narrowed ? amend_reach : 0;
    for (std::int64_t index = std::max(nearest - reach, d_first);
         index <= std::min(nearest + reach, end() - 1); ++index) {
        const double apart = double(index) - time * d_sps;
        const double sinc = std::abs(apart) < 1e-3 ? 1 : std::sin(M_PI * apart) / (M_PI * apart);
        const double window = power(std::cos(M_PI / 2 * apart / (amend_reach + 1)));
        d_samples[index - d_first] += change * float(sinc * window * d_sps / sps);
    }
}

const oscillator& baseband::mixer_at(double time) const {
    const auto holds = [time](const oscillator& mixer) { return mixer.epoch <= time; };
    return *std::find_if(d_mixers.rbegin(), d_mixers.rend() - 1, holds);
}

void baseband::note(const blemish& left) {
    const auto earlier = [&](const blemish& other) { return other.time <= left.time; };
    d_blemishes.insert(std::find_if(d_blemishes.rbegin(), d_blemishes.rend(), earlier).base(),
                       left);
}

std::vector<blemish> baseband::blemishes(interval when) const {
    const auto from = [this](double time) {
        return std::partition_point(d_blemishes.begin(), d_blemishes.end(),
                                    [time](const blemish& one) { return one.time < time; });
    };
    return {from(when.start), from(when.end)};
}

std::optional<oscillator> baseband::dc_near(double frequency) const {
    if (!d_narrowed) {
        return oscillator{0, 0, d_sps * std::round(frequency / d_sps)};
    }
    return std::abs(frequency) < half_band ? std::optional(oscillator{}) : std::nullopt;
}

void baseband::release(double time) {
    while (!d_blemishes.empty() && d_blemishes.front().time < time) {
        d_blemishes.pop_front();
    }
    // Moving the rest only once most is dead keeps the cost small.
    const std::int64_t dead = std::min(index_at(time), end()) - d_first;
    if (4 * dead < 3 * d_count) {
        return;
    }
    std::copy_n(d_samples.begin() + dead, d_count - dead, d_samples.begin());
    d_first += dead;
    d_count -= dead;
    while (d_mixers.size() > 1 && index_at(d_mixers[1].epoch) <= d_first) {
        d_mixers.pop_front();
    }
}

void baseband::read(std::int64_t first, int count, const tuning& tuned, cfloat* out) const {
    const std::int64_t low = std::clamp(d_first, first, first + count);
    const std::int64_t high = std::clamp(end(), low, first + count);
    std::fill(out, out + (low - first), 0);
    std::fill(out + (high - first), out + count, 0);
    std::int64_t stop = high;
    for (auto mixer = d_mixers.rbegin(); mixer != d_mixers.rend() && stop > low; ++mixer) {
        const std::int64_t from = std::max(index_at(mixer->epoch), low);
        if (from >= stop) {
            continue;
        }
        const double time = double(from) / d_sps;
        const oscillator carrier = tuned.carrier.at(time);
        const auto shifted = [&](const oscillator& wave) {
            return (wave.at(time) - carrier).sampled(time, 1 / d_sps);
        };
        const int part = int(stop - from);
        cfloat* const to = out + (from - first);
        const cfloat* samples = d_samples.data() + (from - d_first);
        const bool has_dc = tuned.dc != cfloat{} && dc_near(mixer->frequency);
        if (has_dc && !d_narrowed) {
            // Nothing has mixed these samples, so their DC is still a constant.
            std::transform(samples, samples + part, to,
                           [dc = tuned.dc](cfloat x) { return x - dc; });
            samples = to;
        }
        stream_ops::mix(samples, part, shifted(*mixer), to);
        if (has_dc && d_narrowed) {
            stream_ops::add_tone(-tuned.dc, shifted({}), part, to);
        }
        for (const tone& unwanted : tuned.tones) {
            stream_ops::add_tone(-unwanted.amplitude, shifted(unwanted.wave), part, to);
        }
        stop = from;
    }
}

} // namespace gr::correntropy::dsp
