// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/survey/spectral_line.h"

#include "dsp/frontend/fourier.h"

#include <algorithm>
#include <numeric>

namespace gr::correntropy::dsp {
namespace {

// How often a steady line may be taken for a sweeping one.
constexpr double false_sweeps = 1e-3;
// The noise is measured over at least this many bins each side.
constexpr double floor_bins = 48;

struct peak {
    oscillator wave;
    double power = 0;
    double floor = 0;
};

/// As few samples as still hold the band, with little droop.
excerpt narrowed(const excerpt& x, double band) {
    return x.summed(std::clamp(int(0.2 / (band * x.step)), 1, std::max(x.size() / 8, 1)));
}

std::complex<double> correlation(const excerpt& x, const oscillator& wave) {
    return sum_of(x.mixed_down(wave).samples);
}

std::vector<float> bins_from(const std::vector<float>& heights, int first, int count) {
    std::vector<float> run(count);
    for (int k = 0; k < count; ++k) {
        run[k] = bin(heights, first + k);
    }
    return run;
}

peak steady_peak(const excerpt& x, double band, bool with_floor) {
    const int size = power_of_two(2 * x.size());
    const std::vector<float> heights = powers(dft(x.samples, size));
    const auto bins = [&](double width) {
        return std::min(int(std::ceil(width * x.step * size)), size / 2);
    };
    int top = 0;
    float highest = heights[0];
    for (int k = -bins(band), last = -k; k <= last; ++k) {
        if (bin(heights, k) > highest) {
            highest = bin(heights, k);
            top = k;
        }
    }
    const int near = bins(std::max(band, floor_bins / x.duration()));
    const float floor = with_floor ? noise_floor(bins_from(heights, -near, 2 * near)) : 0;
    const auto height = [&](int k) { return std::sqrt(bin(heights, top + k)); };
    const double place = top + peak_offset(height(-1), height(0), height(1));
    return {{x.middle(), 0, place / (size * x.step)}, highest, floor};
}

/// Climbs to the top of the peak, in frequency and if asked in sweep.
void polish(const excerpt& x, bool sweeping, peak& found) {
    const auto climb = [&](const oscillator& step) {
        const auto height = [&](double k) {
            return std::abs(correlation(x, found.wave + step * k));
        };
        found.wave = found.wave + step * (2 * peak_offset(height(-2), height(0), height(2)));
    };
    for (const double size : {0.15, 0.03}) {
        if (sweeping) {
            climb({x.middle(), 0, 0, 4 * size / power(x.duration())});
        }
        climb({x.middle(), 0, size / x.duration()});
    }
    const std::complex<double> sum = correlation(x, found.wave);
    found.wave.phase += cycles_of(sum);
    found.power = power(sum);
}

/// The straight track through a spectrogram of `length` samples a row that gathers the most power.
oscillator strongest_track(const excerpt& x, int length, double band, double fastest_sweep) {
    const int size = 2 * length;
    const int rows = (x.size() + length - 1) / length;
    const double resolution = 1 / (size * x.step);
    const int reach = std::min(int(std::ceil(band / resolution)), size / 2);
    const int slopes = int(std::ceil(fastest_sweep * x.duration() / resolution));
    std::vector<std::vector<float>> totals(2 * slopes + 1, std::vector<float>(2 * reach + 1));
    for (int row = 0; row < rows; ++row) {
        const auto first = x.samples.begin() + row * length;
        const int count = std::min(length, x.size() - row * length);
        // No shift is larger than `slopes`.
        const std::vector<float> heights = bins_from(powers(dft({first, first + count}, size)),
                                                     -reach - slopes, 2 * (reach + slopes) + 1);
        const double from_middle = (row + 0.5) * length / x.size() - 0.5;
        for (int slope = -slopes; slope <= slopes; ++slope) {
            const int shift = int(std::lround(slope * from_middle)) + slopes;
            float* const total = totals[slope + slopes].data();
            for (int k = 0; k <= 2 * reach; ++k) {
                total[k] += heights[k + shift];
            }
        }
    }
    oscillator best{x.middle()};
    float most = 0;
    for (int slope = -slopes; slope <= slopes; ++slope) {
        const std::vector<float>& total = totals[slope + slopes];
        for (int k = 0; k <= 2 * reach; ++k) {
            if (total[k] > most) {
                most = total[k];
                best.frequency = (k - reach) * resolution;
                best.sweep = slope * resolution / x.duration();
            }
        }
    }
    return best;
}

/// A rough track from short transforms, then a coherent search round it.
peak sweeping_peak(const excerpt& x, double band, double fastest_sweep) {
    // Over one row, the fastest sweep moves by a bin or two.
    const int length = std::min(power_of_two(0.9 / (std::sqrt(fastest_sweep) * x.step)),
                                power_of_two(x.size() / 4.0));
    const oscillator track = strongest_track(x, length, band, fastest_sweep);
    const double doubt = 1 / (length * x.step);
    const excerpt near = narrowed(x.mixed_down(track), doubt);
    const double sweep_step = 2 / power(x.duration());
    const int steps = int(std::ceil(1.5 * doubt / x.duration() / sweep_step));
    peak best;
    for (int k = -steps; k <= steps; ++k) {
        const oscillator bend{x.middle(), 0, 0, k * sweep_step};
        const peak tried = steady_peak(near.mixed_down(bend), doubt, false);
        if (tried.power > best.power) {
            best = {tried.wave + bend, tried.power};
        }
    }
    polish(near, true, best);
    best.wave = track + best.wave;
    return best;
}

} // namespace

line_fit strongest_line(const excerpt& x, double band, double fastest_sweep) {
    const double drift = fastest_sweep * x.duration();
    excerpt few = narrowed(x, std::max(band + drift / 2, floor_bins / x.duration()));
    few.normalise();
    peak steady = steady_peak(few, band, true);
    polish(few, false, steady);
    const double places = 4 * band * x.duration() + 1;
    if (fastest_sweep > 0 && few.size() >= 16) {
        const peak moving = sweeping_peak(few, band, fastest_sweep);
        const double sweeps = drift * x.duration() + 1;
        // A line that sweeps is smeared over the bins that measure the steady line's floor.
        const double floor = steady.floor;
        if (moving.power - steady.power > floor * std::log(sweeps / false_sweeps)) {
            return {moving.wave, moving.power / floor, places * sweeps};
        }
    }
    return {steady.wave, steady.power / steady.floor, places};
}

} // namespace gr::correntropy::dsp
