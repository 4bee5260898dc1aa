// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/paths/path_array.h"

#include "dsp/frontend/response.h"
#include "dsp/paths/path_fit.h"

#include <numeric>

namespace gr::correntropy::dsp {
namespace {

// Of the signal's power, so that the sums keep their precision.
constexpr float least_noise_share = 1e-5F;
// Another beam takes the lead with this many times the SNR.
constexpr float takeover = 2;

} // namespace

path_array::path_array(link_samples& samples)
    : d_samples(samples), d_windows(samples.beams(), path_window(samples)) {}

template <class Figure>
auto path_array::sum_of(Figure figure) const {
    decltype(figure(lead())) total{};
    for (std::size_t n = 0; n < d_links.size(); ++n) {
        total += figure(d_windows[n]) / d_links[n].noise;
    }
    return total;
}

void path_array::start(const sampling& at, double spread, symbol_range anchor) {
    d_links.clear();
    d_snrs.clear();
    for (int n = 0; n < d_samples.beams(); ++n) {
        path_profile& link = d_links.emplace_back(path_profile{at});
        link.at.beam = (at.beam + n) % d_samples.beams();
        link.spread = spread;
        link.period_variance = power(d_samples.clock_doubt());
        const excerpt y{d_samples.read(link.at, anchor.first, anchor.size())};
        link.gain = float(1 / std::sqrt(y.mean_power() + 1e-60));
        link.noise = d_samples.oversampling() / (n == 0 ? 4.0F : 1.0F);
    }
}

void path_array::fit(symbol_range window, const symbol_beliefs& beliefs, float news,
                     double memory) {
    if (const auto best = std::max_element(d_snrs.begin(), d_snrs.end());
        !d_snrs.empty() && *best > takeover * d_snrs.front()) {
        std::swap(d_links.front(), d_links[best - d_snrs.begin()]);
    }
    d_snrs.clear();
    for (std::size_t n = 0; n < d_links.size(); ++n) {
        path_profile& link = d_links[n];
        if (n > 0) {
            link.follow(d_links.front());
        }
        d_windows[n].load_symbols(window, beliefs);
        fit_paths(d_windows[n], d_samples, {news, memory, n == 0}, link);
        d_snrs.push_back(d_windows[n].level_at(d_windows[n].sums().segments / 2) / link.noise);
    }
}

void path_array::scale_noise(float ratio, float share) {
    for (std::size_t n = 0; n < d_links.size(); ++n) {
        path_profile& link = d_links[n];
        // The symbols' errors show only the sum. Each beam's part in it is in its residual.
        const float own = d_windows[n].excess() / lead().excess();
        link.noise = std::clamp(link.noise * (1 + share * (ratio * own - 1)),
                                least_noise_share * link.power(), 1 / least_noise_share);
    }
}

float path_array::level_at(symbol_index k) const {
    return sum_of([k](const path_window& each) { return each.level_at(each.knot_near(k)); });
}

float path_array::doubt_at(symbol_index k) const {
    const path_window::drift& turn = lead().turn();
    return sum_of([k](const path_window& each) { return each.gains().doubt[each.knot_near(k)]; }) +
           level_at(k) * float(power(double(k) - turn.middle) / turn.precision);
}

float path_array::usual_level() const {
    float total = 0;
    for (const path_profile& link : d_links) {
        total += d_samples.oversampling() * link.power() / link.noise;
    }
    return total;
}

float path_array::change_across(symbol_range range) const {
    const int first = lead().knot_near(range.first);
    const int last = lead().knot_near(range.end);
    const float levels = level_at(range.first) + level_at(range.end);
    const float doubts = sum_of([=](const path_window& each) {
        return each.gains().doubt[first] + each.gains().doubt[last];
    });
    const cfloat likeness =
        sum_of([=](const path_window& each) { return each.likeness(first, last); });
    return (levels - 2 * std::abs(likeness) - doubts) / (levels + doubts + least_noise_share);
}

float path_array::freedom() const {
    float total = 0;
    for (const path_window& each : d_windows) {
        total = std::accumulate(each.gains().freedom.begin(), each.gains().freedom.end(), total);
    }
    return total;
}

signal path_array::response_at(symbol_index k) const {
    const int half = path_window::margin * d_samples.rows();
    signal taps(2 * half + 1);
    for (std::size_t p = 0; p < lead().pulses().size(); ++p) {
        const path_pulse& pulse = lead().pulses()[p];
        for (int lag = pulse.first_lag; lag < pulse.end_lag(); ++lag) {
            taps[half + lag] += lead().gains().knots[p][lead().knot_near(k)] * pulse.at(lag);
        }
    }
    // As the transmitter turned it.
    stream_ops::mix(taps.data(), int(taps.size()), {0, d_samples.turn() / d_samples.rows()},
                    taps.data());
    return normalised_response(std::move(taps));
}

} // namespace gr::correntropy::dsp
