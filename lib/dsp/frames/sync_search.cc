// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/frames/sync_search.h"

#include "dsp/frontend/fourier.h"

#include <numeric>

namespace gr::correntropy::dsp {
namespace {

constexpr int block = 256; // symbols
constexpr int piece = 8;
// A matched filter that is an eighth of the symbol rate off loses half a decibel.
constexpr double widest_band = 0.25;
// Frequencies are a third of a cycle apart over what they serve, which loses as much at the worst.
constexpr double oversampling = 3;
// Noise passes the scan once in exp(this) independent tries, and the closer look the same way.
constexpr double scan_surprise = 11;
constexpr double close_surprise = 15;
// But a short anchor passes if it explains this share of the samples.
constexpr double scan_share = 0.42;
constexpr double close_share = 0.55;
// Other frequencies are tried too if they match nearly as well.
constexpr double rival_share = 0.6;
constexpr std::size_t most_carriers = 8;
constexpr int dc_memory = 32; // blocks

/// Zar's approximation to Rayleigh's test, for `count` phases whose sum explains this share.
double surprise_of_phases(double share, int count) {
    return 1 + 2 * count - std::sqrt(1 + 4 * count + 4 * power(double(count)) * (1 - share));
}

double share_for_surprise(double surprise, int count) {
    const double rest = std::max(1 + 2 * count - surprise, 0.0);
    return 1 - (power(rest) - 1 - 4 * count) / (4 * power(double(count)));
}

/// What a closer look must find, in nats.
double close_threshold(const link_samples& samples, const frame_layout& layout) {
    const double wanted = samples.widest_offset() > 0 ? close_surprise : 1.5 * close_surprise;
    return std::min(wanted, -(layout.known_in_anchor() - 1) * std::log(1 - close_share));
}

/// The Es/N0 below which a frame would fail the closer look or the fit. No symbol gives
/// more evidence than the channel's capacity.
double least_snr(const link_samples& samples, const frame_layout& layout) {
    const double symbols = layout.known_in_anchor();
    const double to_fit = std::expm1(layout.needed_anywhere() / (symbols * samples.period()));
    return std::max(std::expm1(close_threshold(samples, layout) / symbols), to_fit);
}

cfloat phase_of(cfloat y) { return y / std::sqrt(power(y) + 1e-37F); }

} // namespace

sync_search::sync_search(link_samples& samples, const frame_layout& layout)
    : d_samples(samples), d_layout(layout), d_span(layout.anchor().size()),
      d_pieces((d_span + piece - 1) / piece),
      d_carriers(std::max(int(std::ceil(2 * samples.widest_offset() / widest_band)), 1)),
      d_bands(std::max(int(std::ceil(2 * samples.widest_offset() / d_carriers * period() *
                                     oversampling * piece)),
                       1)),
      d_bins(samples.widest_offset() > 0 ? d_pieces : 1),
      d_bin(2 * samples.widest_offset() * period() / (d_carriers * d_bands * d_bins)),
      d_gate(samples, layout, least_snr(samples, layout)), d_slots(d_pieces),
      d_phases(block + d_pieces * piece), d_partial(d_pieces * block), d_sum(block),
      d_best(std::size_t(block) * samples.rows()) {
    std::iota(d_slots.begin(), d_slots.end(), 0);
    for (int band = 0; band < d_bands; ++band) {
        buffer<cfloat>& taps = d_templates.emplace_back(d_pieces * piece);
        const double frequency = (band - (d_bands - 1) / 2.0) * d_bins * d_bin;
        for (int k = 0; k < d_span; ++k) {
            const cfloat known = layout.at(layout.anchor().first + k) - layout.set().centre;
            taps.set(k, usable(known) ? std::conj(known) * phasor(-frequency * k) : 0);
        }
    }
    for (int index = 0; index < d_bins; ++index) {
        buffer<cfloat>& turns = d_turns.emplace_back(d_pieces);
        for (int n = 0; n < d_pieces; ++n) {
            turns.set(n, phasor(-(index - (d_bins - 1) / 2.0) * d_bin * n * piece));
        }
    }
    const int count = layout.known_in_anchor();
    d_energy = d_ops.energy(d_templates[0].all(), d_span);
    // The signs of real samples match by chance twice as well as phases do.
    const double needed = samples.widest_offset() > 0 ? scan_surprise : 1.5 * scan_surprise;
    d_threshold = float(std::min(share_for_surprise(needed, count), scan_share) * count) * d_energy;
}

void sync_search::restart(double time) {
    d_time = time;
    d_matches.clear();
}

double sync_search::position() const {
    return (d_matches.empty() ? d_time : d_matches.front().time) - 1;
}

bool sync_search::scan(bool ended) {
    const double reach = std::max(double(d_layout.anchor().end + piece), d_gate.reach() / period());
    const double needed = ended ? d_layout.size() - 1 : block + reach;
    if (d_time + period() * needed > (ended ? d_samples.input().head() : d_samples.head())) {
        if (!ended || d_time == HUGE_VAL) {
            return false;
        }
        d_time = HUGE_VAL;
        return true;
    }
    learn_dc();
    scan_block();
    d_time += block * period();
    return true;
}

void sync_search::scan_block() {
    d_gate.examine({{d_time, 0, d_centre}, d_dc, {}}, {d_time, d_time + block * period()});
    std::fill(d_best.begin(), d_best.end(), match{});
    const double spacing = 2 * d_samples.widest_offset() / d_carriers;
    for (int carrier = 0; carrier < d_carriers; ++carrier) {
        const double offset = (carrier - (d_carriers - 1) / 2.0) * spacing;
        if (!d_gate.open(offset, spacing / 2)) {
            continue;
        }
        for (int beam = 0; beam < std::min<int>(d_samples.beams(), beamformer::searched_beams);
             ++beam) {
            scan_carrier(d_centre + offset, beam);
        }
    }
    for (const match& found : d_best) {
        if (found.score > 0) {
            note(found);
        }
    }
}

void sync_search::learn_dc() {
    // Several beams have none.
    if (d_samples.beams() == 1) {
        const double start = d_time + double(d_layout.anchor().first) * period();
        d_dc_blocks = std::min(d_dc_blocks + 1, dc_memory);
        d_dc +=
            (d_samples.input().mean({start, start + block * period()}) - d_dc) / float(d_dc_blocks);
    }
}

void sync_search::scan_carrier(double frequency, int beam) {
    const int rows = d_samples.rows();
    const signal y = d_samples.read({0, d_time, period(), frequency, d_dc, beam},
                                    d_layout.anchor().first, d_phases.size());
    for (int row = 0; row < rows; ++row) {
        for (int k = 0; k < d_phases.size(); ++k) {
            d_phases.set(k, phase_of(y[k * rows + row]));
        }
        scan_row(row, frequency, beam);
    }
}

void sync_search::scan_row(int row, double frequency, int beam) {
    const int rows = d_samples.rows();
    for (int band = 0; band < d_bands; ++band) {
        d_ops.fill(0, d_partial.all(), d_partial.size());
        for (int n = 0; n < d_pieces; ++n) {
            d_ops.filter(d_phases.all() + n * piece, d_templates[band].all() + n * piece, piece,
                         d_partial.all() + n * block, block);
        }
        for (int index = 0; index < d_bins; ++index) {
            d_ops.fill(0, d_sum.all(), block);
            d_ops.add_columns(d_partial.all(), d_turns[index].all(), d_slots, d_sum.all(), block);
            if (d_ops.count_within(d_sum.all(), block, d_threshold) == block) {
                continue;
            }
            const double offset = (band * d_bins + index - (d_bands * d_bins - 1) / 2.0) * d_bin;
            for (int k = 0; k < block; ++k) {
                match& best = d_best[k * rows + row];
                if (const float score = power(d_sum[k]);
                    score > std::max(best.score, d_threshold)) {
                    const match found{d_time + period() * (k + double(row) / rows),
                                      frequency + offset / period(), score, beam};
                    best = passes_gate(found) ? found : best;
                }
            }
        }
    }
}

bool sync_search::passes_gate(const match& found) const {
    return d_gate.open_at(found.time, found.frequency - d_centre, scattered() ? widest_band : 0);
}

void sync_search::note(const match& found) {
    const double reach = d_layout.match_reach() * period();
    if (d_matches.empty() || found.time > d_matches.back().time + reach) {
        d_matches.push_back(found);
    } else if (found.score > d_matches.back().score) {
        d_matches.back() = found;
    }
}

bool sync_search::has_match() const {
    return !d_matches.empty() &&
           d_matches.front().time + d_layout.match_reach() * period() < d_time;
}

/// The surprise at each frequency from that of `at`, in bins of 1 / the result's size.
std::vector<double> sync_search::surprises(const sampling& at, symbol_index first) {
    const signal y = d_samples.read(at, first + d_layout.anchor().first, d_span);
    const int count = d_layout.known_in_anchor();
    excerpt plain{signal(d_span)};
    signal limited(d_span);
    double energy = 1e-60;
    for (int k = 0; k < d_span; ++k) {
        const cfloat known = d_layout.at(d_layout.anchor().first + k) - d_layout.set().centre;
        const cfloat sample = y[std::size_t(k) * d_samples.rows()];
        if (usable(known)) {
            plain.samples[k] = std::conj(known) * sample;
            limited[k] = std::conj(known) * phase_of(sample);
            energy += power(std::complex<double>(sample));
        }
    }
    energy /= power(plain.normalise());
    const int size = power_of_two(2 * oversampling * d_span);
    const signal plain_sums = dft(plain.samples, size);
    const signal limited_sums = dft(limited, size);
    std::vector<double> found(size);
    const int reach = frequency_reach(size);
    for (int n = -reach; n <= reach; ++n) {
        const auto share = [&](const signal& sums, double total) {
            return std::min(power(bin(sums, n)) / (total * d_energy), 0.999);
        };
        bin(found, n) = std::max(-(count - 1) * std::log(1 - share(plain_sums, energy)),
                                 surprise_of_phases(share(limited_sums, count), count));
    }
    return found;
}

int sync_search::frequency_reach(int bins) const {
    const double widest = std::min(2 * d_samples.widest_offset(), widest_band) * period();
    return int(std::ceil(bins * std::min(widest, scattered() ? 1 : 1 / (oversampling * d_span))));
}

double sync_search::surprise_at(const sampling& at, symbol_index first) {
    const std::vector<double> all = surprises(at, first);
    return *std::max_element(all.begin(), all.end());
}

std::vector<sampling> sync_search::take_match() {
    const match found = d_matches.front();
    d_matches.pop_front();
    sampling best{0, found.time, period(), found.frequency, d_dc, found.beam};
    double top = 0;
    const double step = d_samples.resampled() ? 1.0 / 6 : 0;
    for (const double late : {0.0, -step, step}) {
        const sampling at{0, found.time + late, period(), found.frequency, d_dc, found.beam};
        if (const double surprise = surprise_at(at, 0); surprise > top) {
            top = surprise;
            best = at;
        }
    }
    // The stream's start, or a fade, may have hidden the true match from the scan.
    const auto is_truer = [&](const frame_layout::alias& other) {
        return other.likeness < 1 &&
               surprise_at(best, other.shift) > top * (1 + other.likeness) / 2;
    };
    if (top < close_threshold(d_samples, d_layout) ||
        std::any_of(d_layout.aliases().begin(), d_layout.aliases().end(), is_truer)) {
        return {};
    }

    const std::vector<double> all = surprises(best, 0);
    const int size = int(all.size());
    std::vector<std::pair<double, int>> peaks;
    for (int n = -size / 2; n < size / 2; ++n) {
        if (const double here = bin(all, n);
            here > rival_share * top && here > bin(all, n - 1) && here >= bin(all, n + 1)) {
            peaks.emplace_back(-here, n);
        }
    }
    std::sort(peaks.begin(), peaks.end());
    std::vector<sampling> carriers(std::min(peaks.size(), most_carriers), best);
    for (std::size_t k = 0; k < carriers.size(); ++k) {
        carriers[k].frequency += double(peaks[k].second) / size / period();
    }
    return carriers;
}

} // namespace gr::correntropy::dsp
