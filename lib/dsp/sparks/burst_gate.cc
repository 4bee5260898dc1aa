// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sparks/burst_gate.h"

#include <algorithm>
#include <cmath>

namespace gr::correntropy::dsp {
namespace {

// Ratios to the errors' usual power. A cell of Gaussian errors passes the second once in 1e7.
constexpr float raised = 2.2F;
constexpr float loud = 4;
constexpr int calm_cells = 3;
constexpr int gate_memory = 32; // cells
// Noise that the radio's filter has rung can be predicted a little.
constexpr float most_predictable = 1.5F;
// Noise with this many times the signal's power in its band is blanked.
constexpr float drowning = 1.5F;
// The variance of a blanked symbol over the signal's power, at which its soft bits are nothing.
constexpr float erasure = 30;

cell_powers mean_of(const cell_powers* first, int count) {
    cell_powers mean{};
    for (int n = 0; n < count; ++n) {
        mean.samples += first[n].samples / float(count);
        mean.errors += first[n].errors / float(count);
    }
    return mean;
}

} // namespace

burst_gate::burst_gate(double sps)
    : d_sps(sps), d_longest(int(longest_burst * sps / cell_powers::length) + calm_cells + 1) {}

void burst_gate::restart(std::int64_t position) {
    d_position = position;
    d_averaged = 0;
    d_open.clear();
}

void burst_gate::take(const cell_powers& cell, int count, std::vector<verdict>& found) {
    for (; count > 0 && !(d_open.empty() && is_calm(cell)); --count) {
        watch(cell, found);
    }
    float kept = 1;
    for (int n = 0; n < count; ++n) {
        d_averaged = std::min(d_averaged + 1, gate_memory);
        kept *= 1 - (d_averaged == gate_memory ? 1.0F / gate_memory : 1 / float(d_averaged));
    }
    d_usual = {kept * d_usual.samples + (1 - kept) * cell.samples,
               kept * d_usual.errors + (1 - kept) * cell.errors};
    d_position += std::int64_t(count) * cell_powers::length;
}

bool burst_gate::is_calm(const cell_powers& cell) const {
    return d_averaged < calm_cells || cell.errors <= raised * d_usual.errors;
}

/// Takes a cell that may be part of a burst.
void burst_gate::watch(const cell_powers& cell, std::vector<verdict>& found) {
    d_position += cell_powers::length;
    d_open.push_back(cell);
    d_calm = is_calm(cell) ? d_calm + 1 : 0;
    if (d_calm == calm_cells) {
        judge(found);
        d_open.clear();
    } else if (int(d_open.size()) == d_longest) {
        d_usual = mean_of(&d_open[d_longest / 2], d_longest - d_longest / 2);
        d_open.clear();
    }
}

void burst_gate::judge(std::vector<verdict>& found) const {
    const int count = int(d_open.size()) - calm_cells;
    const cell_powers mean = mean_of(d_open.data(), count);
    const float signal = std::max(d_usual.samples, mean_of(&d_open[count], calm_cells).samples);
    const auto is_loud = [this](const cell_powers& cell) {
        return cell.errors > loud * d_usual.errors;
    };
    if (std::none_of(d_open.begin(), d_open.end(), is_loud) ||
        double(mean.samples) * d_usual.errors > most_predictable * double(mean.errors) * signal) {
        return;
    }
    // The errors give the noise's power where it is too weak to show beside the signal.
    const auto noise = [&](int n) {
        const cell_powers& cell = d_open[std::clamp(n, 0, count - 1)];
        return std::max(std::min(cell.errors - d_usual.errors, cell.samples), 0.0F);
    };
    for (int n = 0; n < count; ++n) {
        const float around = (noise(n - 1) + noise(n) + noise(n + 1)) / 3;
        const float power = std::max(noise(n), around);
        const bool blank = power > drowning * float(d_sps) * signal;
        const float left = blank ? erasure * float(d_sps) * signal : power;
        found.push_back({{double(settled() + std::int64_t(n) * cell_powers::length) - 0.5,
                          cell_powers::length, left * cell_powers::length, true},
                         blank});
    }
}

} // namespace gr::correntropy::dsp
