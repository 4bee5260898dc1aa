// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/survey/clock_scanner.h"

#include "dsp/frontend/fourier.h"
#include "dsp/simd/array_ops.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace gr::correntropy::dsp {
namespace {

constexpr int sps = 4;
// A wider edge than this adds little, and would hide a signal whose roll-off was overstated.
constexpr double widest_edge = 0.4;
// Band edges that are wider than this are taken for those of an unshaped pulse.
constexpr double widest_shaped = 0.7;
// Trial carriers go this far, so that a neighbour shows as a peak of its own.
constexpr double widest_trial = 0.75;
// Each bin is divided by the level this many bins each side, so strong tones count for little.
constexpr int whitening_reach = 3;
// Hann windows that overlap by half give about twice as many products as are independent.
// Real baseband doubles that, since its products are the same on both sides of 0.
constexpr double redundancy = 2.1;
constexpr int fewest_segments = 3;
// A band has a null at its edge if its middle has this many times the power there. A plain pulse
// has 2, and the other edge must show about that.
constexpr float null_depth = 4;
constexpr float edge_depth = 1.5F;
// Such a band is some signal for sure, so a wrong clock for it may be tried this often.
constexpr double false_nulls = 0.01;
constexpr double shortest_under_null = 2000; // symbols

/// Adds the weighted products to `sum`, and returns their power.
float add_up(const std::vector<float>& weights, const cfloat* products, cfloat& sum) {
    float variance = 0;
    for (const float weight : weights) {
        sum += weight * *products;
        variance += power(weight * *products++);
    }
    return variance;
}

interval extent_of_clock(const excerpt& sums, interval window, double clock_error,
                         double strength) {
    excerpt line = sums.mixed_down({window.middle(), 0, clock_error});
    const cfloat sum = std::accumulate(line.samples.begin(), line.samples.end(), cfloat());
    return extent_of(line.mixed_down({0, cycles_of(sum)}), window, strength);
}

} // namespace

clock_scanner::clock_scanner(resampler& wide, const signal_format& format)
    : d_wide(wide), d_has_carrier(format.has_carrier), d_hop(format.rolloff < 0.12 ? 64 : 32),
      d_half_width(int(std::min(format.rolloff, widest_edge) * d_hop) + 1),
      d_carrier_step(std::max(d_half_width / 2, 1)),
      d_carriers(d_has_carrier ? 2 * int(widest_trial * 2 * d_hop / d_carrier_step) + 1 : 1),
      d_bins(bin_of(d_carriers - 1) + d_half_width + 1), d_samples(2 * d_hop * sps),
      d_transform(int(d_samples.size())), d_levels(d_samples.size()),
      d_product_powers(d_bins + stream_ops::filter_bank::length_unit), d_variances(d_carriers) {
    float sign = -1;
    for (const cfloat weight : hann(int(d_samples.size()))) {
        sign = -sign;
        d_window.insert(d_window.end(), 2, sign * weight.real());
    }
    for (int k = -d_half_width; k <= d_half_width; ++k) {
        d_edge.push_back(float(std::cos(M_PI_2 * k / (d_half_width + 1))));
        d_edge_taps.insert(d_edge_taps.end(), 2, d_edge.back());
        d_squared_edge_taps.insert(d_squared_edge_taps.end(), 2, power(d_edge.back()));
    }
    d_edge_taps.resize(2 * round_up(int(d_edge.size()), stream_ops::filter_bank::length_unit));
    d_squared_edge_taps.resize(d_edge_taps.size());
}

void clock_scanner::restart(double time, double centre) {
    d_start = time;
    d_centre = centre;
    d_segments.clear();
}

void clock_scanner::release(double time) {
    for (; d_segments.size() > 1 && d_start + d_hop < time; d_start += d_hop) {
        d_spare.push_back(std::move(d_segments.front()));
        d_segments.pop_front();
    }
}

/// Leaves the next spectrum in d_transform, at unit power.
void clock_scanner::transform_segment() {
    const int size = int(d_samples.size());
    const int kept = d_segments.empty() ? 0 : size / 2;
    std::copy_n(d_samples.end() - kept, kept, d_samples.begin());
    const double start = middle_of(int(d_segments.size())) - d_hop + double(kept) / sps;
    d_wide.sample({{0, 0, d_centre}, {}, {}}, start, 1.0 / sps, size - kept, &d_samples[kept]);

    const auto* const parts = reinterpret_cast<const float*>(d_samples.data());
    std::array<double, 8> energies{}; // several, so that no addition waits for the one before
    for (int k = 0; k < 2 * size; k += int(energies.size())) {
        for (int n = 0; n < int(energies.size()); ++n) {
            energies[n] += power(double(parts[k + n]));
        }
    }
    const double energy = std::accumulate(energies.begin(), energies.end(), 0.0);
    const auto gain = float(1 / (std::sqrt(energy / size) + 1e-30));
    auto* const windowed = reinterpret_cast<float*>(d_transform.samples());
    for (int k = 0; k < 2 * size; ++k) {
        windowed[k] = parts[k] * gain * d_window[k];
    }
    d_transform.forward();
}

void clock_scanner::scan_segment() {
    transform_segment();
    const int size = int(d_samples.size());
    if (d_spare.empty()) {
        d_spare.push_back({signal(d_product_powers.size()), std::vector<float>(d_bins),
                           std::vector<float>(size), signal(d_carriers),
                           std::vector<float>(d_carriers)});
    }
    segment& made = d_segments.emplace_back(std::move(d_spare.back()));
    d_spare.pop_back();

    const cfloat* const spectrum = d_transform.spectrum();
    std::transform(spectrum, spectrum + size, made.powers.begin(), power<cfloat>);
    const int lower = size / 2 - d_bins / 2 - d_hop;
    const int upper = lower + 2 * d_hop;
    const int bins = d_bins;
    for (int k = lower; k < upper + bins; ++k) {
        float total = 0;
        for (int n = -whitening_reach; n <= whitening_reach; ++n) {
            total += made.powers[k + n];
        }
        // The floor keeps rounding errors in an empty band from counting.
        d_levels[k] = total * (1.0F / (2 * whitening_reach + 1)) + 1e-6F;
    }
    for (int k = 0; k < bins; ++k) {
        made.levels[k] = std::sqrt(d_levels[upper + k] * d_levels[lower + k]);
    }
    // Part by part, which the compiler can vectorise.
    const auto* const a = reinterpret_cast<const float*>(spectrum + upper);
    const auto* const b = reinterpret_cast<const float*>(spectrum + lower);
    auto* const products = reinterpret_cast<float*>(made.products.data());
    for (int k = 0; k < bins; ++k) {
        const float scale = 1 / made.levels[k];
        const float re = a[2 * k] * b[2 * k] + a[2 * k + 1] * b[2 * k + 1];
        const float im = a[2 * k + 1] * b[2 * k] - a[2 * k] * b[2 * k + 1];
        products[2 * k] = scale * re;
        products[2 * k + 1] = scale * im;
    }
    sum_edges(made);
}

/// As add_up() round each trial carrier.
void clock_scanner::sum_edges(segment& made) {
    const auto filter = [this](const signal& in, const aligned_vector<float>& taps, signal& out) {
        stream_ops::interpolate(in.data(), {taps.data(), 1, int(taps.size() / 2)}, 0,
                                d_carrier_step, d_carriers, out.data());
    };
    const auto* const parts = reinterpret_cast<const float*>(made.products.data());
    std::transform(parts, parts + 2 * d_bins, reinterpret_cast<float*>(d_product_powers.data()),
                   [](float part) { return part * part; });
    filter(made.products, d_edge_taps, made.sums);
    filter(d_product_powers, d_squared_edge_taps, d_variances);
    std::transform(d_variances.begin(), d_variances.end(), made.variances.begin(),
                   [](cfloat both) { return both.real() + both.imag(); });
}

std::pair<int, int> clock_scanner::segments_in(interval window) const {
    const auto index = [this](double time) { return int(std::lround((time - d_start) / d_hop)); };
    return {std::max(index(window.start), 0), index(window.end) - 1};
}

excerpt clock_scanner::sums_of(int carrier, interval window) const {
    const auto [first, last] = segments_in(window);
    excerpt sums{signal(last - first), middle_of(first), double(d_hop)};
    for (int k = first; k < last; ++k) {
        sums.samples[k - first] = d_segments[k].sums[carrier];
    }
    return sums;
}

auto clock_scanner::best_clock(int carrier, interval window) const -> trial {
    const auto [first, last] = segments_in(window);
    double variance = 0;
    for (int k = first; k < last; ++k) {
        variance += d_segments[k].variances[carrier];
    }
    return best_clock(sums_of(carrier, window), variance);
}

/// Those that cannot reach `needed` are left at 0.
auto clock_scanner::try_carriers(interval window, double needed) const -> std::vector<trial> {
    const auto [first, last] = segments_in(window);
    const int carriers = d_carriers;
    std::vector<const cfloat*> rows(last - first);
    std::vector<float> variances(carriers);
    std::vector<float> in_step(carriers); // no clock's sum can be larger
    for (int k = first; k < last; ++k) {
        const segment& each = d_segments[k];
        rows[k - first] = each.sums.data();
        for (int carrier = 0; carrier < carriers; ++carrier) {
            variances[carrier] += each.variances[carrier];
            in_step[carrier] += std::sqrt(power(each.sums[carrier]));
        }
    }
    std::vector<trial> trials(carriers);
    excerpt sums{signal(rows.size())};
    for (int carrier = 0; carrier < carriers; ++carrier) {
        if (power(in_step[carrier]) >= needed * noise_of(variances[carrier])) {
            std::transform(rows.begin(), rows.end(), sums.samples.begin(),
                           [carrier](const cfloat* row) { return row[carrier]; });
            trials[carrier] = best_clock(sums, variances[carrier]);
        }
    }
    return trials;
}

/// The power that noise gives a sum, from that of all the products in it.
double clock_scanner::noise_of(double variance) const {
    return (d_has_carrier ? 1 : 2) * redundancy * variance + 1e-3;
}

/// `variance` is the power of all the products in the sums.
auto clock_scanner::best_clock(const excerpt& sums, double variance) const -> trial {
    const int size = power_of_two(2 * sums.size());
    const signal spectrum = dft(sums.samples, size);
    const int reach = int(std::ceil(signal_format::widest_clock_error * d_hop * size));
    int top = 0;
    float highest = power(spectrum[0]);
    for (int k = -reach; k <= reach; ++k) {
        if (const float here = power(bin(spectrum, k)); here > highest) {
            highest = here;
            top = k;
        }
    }
    const auto height = [&](int k) { return std::sqrt(power(bin(spectrum, top + k))); };
    return {highest / noise_of(variance),
            (top + peak_offset(height(-1), height(0), height(1))) / (size * d_hop)};
}

/// The middle of the bins whose products turn with the clock. Only their size counts, since echoes
/// give each its own phase.
double clock_scanner::centre_of_band(int carrier, interval window, double clock_error) const {
    const auto [first, last] = segments_in(window);
    signal coherent(power_of_two(d_bins + 2 * d_half_width));
    signal strong(coherent.size());
    for (int k = first; k < last; ++k) {
        const cfloat turn = phasor(-clock_error * d_hop * (k - first));
        for (int b = 0; b < d_bins; ++b) {
            coherent[b] += turn * d_segments[k].products[b];
            strong[b] += turn * d_segments[k].products[b] * d_segments[k].levels[b];
        }
    }
    // Echoes tilt the power, but leave the edges of the coherence where they are. An unshaped pulse
    // has no such edges.
    hump found = hump_near(coherent, bin_of(carrier), d_half_width);
    if (found.width > widest_shaped * 2 * d_hop) {
        found = hump_near(strong, bin_of(carrier), d_hop);
    }
    return (found.middle - (d_bins - 1) / 2.0) / (2 * d_hop);
}

/// The highest hump whose top is within `reach` of bin `near`.
auto clock_scanner::hump_near(const signal& totals, int near, int reach) const -> hump {
    const std::vector<float> heights =
        smoothed(powers(smoothed(totals, d_half_width / 8)), d_half_width / 4);
    const int top = int(std::max_element(heights.begin() + std::max(near - reach, 0),
                                         heights.begin() + std::min(near + reach + 1, d_bins)) -
                        heights.begin());
    // Below this, a bin is as likely to be noise or another signal.
    const float foot = heights[top] / 5;
    double moment = top * double(heights[top] - foot);
    double mass = heights[top] - foot + 1e-30;
    int width = 1;
    for (const int way : {-1, 1}) {
        for (int b = top + way, gap = 0; b >= 0 && b < d_bins && gap <= d_half_width; b += way) {
            const double above = std::max(heights[b] - foot, 0.0F);
            gap = above > 0 ? 0 : gap + 1;
            width += int(above > 0);
            moment += b * above;
            mass += above;
        }
    }
    return {moment / mass, width};
}

std::optional<sighting> clock_scanner::look(interval window) {
    const auto [first, last] = segments_in(window);
    if (last - first < fewest_segments) {
        return std::nullopt;
    }
    while (int(d_segments.size()) < last) {
        scan_segment();
    }
    const double places =
        d_carriers * (4 * signal_format::widest_clock_error * window.length() + 1);
    const double needed = std::log(places / false_alarms);
    const std::vector<trial> trials = try_carriers(window, needed);

    std::optional<sighting> best;
    for (int carrier = 0; carrier < d_carriers; ++carrier) {
        trial found = trials[carrier];
        const auto beaten_by = [&](int other) {
            return trials[std::clamp(other, 0, d_carriers - 1)].strength > found.strength;
        };
        if (found.strength < (best ? best->strength : needed) || beaten_by(carrier - 1) ||
            beaten_by(carrier + 1)) {
            continue;
        }
        const interval when =
            extent_of_clock(sums_of(carrier, window), window, found.clock_error, found.strength);
        const auto [from, to] = segments_in(when);
        if (to - from >= fewest_segments) {
            const trial within = best_clock(carrier, when);
            found = within.strength > found.strength ? within : found;
        } else {
            continue; // too short for a burst: an impulse
        }
        const double offset = d_has_carrier ? centre_of_band(carrier, when, found.clock_error) : 0;
        if (std::abs(offset) < signal_format::widest_offset + offset_margin) {
            best = {when,
                    {when.middle(), 0, d_centre + offset},
                    {when.middle(), 0, 1 + found.clock_error},
                    found.strength};
        }
    }
    // The whole edge tells the carrier from its aliases better than its rims do.
    const bool clear = best && best->strength > 1.5 * needed;
    const auto nulled =
        clear || window.length() < shortest_under_null ? std::nullopt : look_under_null(window);
    return nulled && (!best || nulled->strength > best->strength) ? nulled : best;
}

/// The bins round which a band a symbol rate wide is far stronger than at one of its edges.
std::vector<int> clock_scanner::bands_without_edges(interval window) const {
    const auto [first, last] = segments_in(window);
    std::vector<float> levels(d_samples.size());
    const auto& ops = array_ops<float>::current();
    const span<float> total(levels.data(), 0, int(levels.size()));
    for (int k = first; k < last; ++k) {
        ops.combine(1, total, 1, {d_segments[k].powers.data(), 0, total.size()}, total,
                    total.size());
    }
    std::rotate(levels.begin(), levels.begin() + int(levels.size() / 2), levels.end());
    for (float& level : levels) {
        level = std::log(level + 1e-6F); // so that tones count for little
    }
    const std::vector<float> middles = smoothed(levels, d_hop / 2);
    const std::vector<float> edges = smoothed(levels, 1);
    std::vector<int> found;
    const int reach =
        d_has_carrier ? int((signal_format::widest_offset + offset_margin) * 2 * d_hop) : 0;
    for (int centre = -reach; centre <= reach; centre += std::max(d_half_width / 6, 1)) {
        const float upper = bin(middles, centre) - bin(edges, centre + d_hop);
        const float lower = bin(middles, centre) - bin(edges, centre - d_hop);
        if (std::max(upper, lower) > std::log(null_depth) &&
            std::min(upper, lower) > std::log(edge_depth)) {
            found.push_back(centre + d_bins / 2);
        }
    }
    return found;
}

/// Under a null the products grow with the distance from it: with its square if both edges have
/// one, and with a change of sign if only one has.
std::optional<sighting> clock_scanner::look_under_null(interval window) const {
    const auto [first, last] = segments_in(window);
    const std::vector<int> centres = bands_without_edges(window);
    const double places =
        double(2 * centres.size()) * (4 * signal_format::widest_clock_error * window.length() + 1);
    std::optional<sighting> best;
    for (const int order : {1, 2}) {
        std::vector<float> weights = d_edge;
        for (int k = -d_half_width; k <= d_half_width; ++k) {
            weights[k + d_half_width] *= float(std::pow(double(k) / d_half_width, order));
        }
        for (const int centre : centres) {
            excerpt sums{signal(last - first), middle_of(first), double(d_hop)};
            double variance = 0;
            for (int k = first; k < last; ++k) {
                variance += add_up(weights, &d_segments[k].products[centre - d_half_width],
                                   sums.samples[k - first]);
            }
            const trial found = best_clock(sums, variance);
            if (found.strength > (best ? best->strength : std::log(places / false_nulls))) {
                const int bins = centre - d_bins / 2;
                const double offset = bins / (2.0 * d_hop);
                best = {extent_of_clock(sums, window, found.clock_error, found.strength),
                        {window.middle(), 0, d_centre + offset},
                        {window.middle(), 0, 1 + found.clock_error},
                        found.strength};
            }
        }
    }
    return best && best->when.length() >= shortest_under_null / 2 ? best : std::nullopt;
}

} // namespace gr::correntropy::dsp
