// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/array/beamformer.h"
#include "dsp/frontend/keying_remover.h"

namespace gr::correntropy::dsp {

/// Makes the engine's input of some of the beams: two samples a symbol, each from every beam in
/// turn.
class beam_rows {
public:
    /// `chosen` are indices of `beams`. The first leads: the carrier and the clock are its own.
    beam_rows(const beam_list& beams, const std::vector<int>& chosen, const signal_format& format,
              double rolloff, double line_snr)
        : d_keying(format, line_snr), d_rows(chosen.size()) {
        for (const int index : chosen) {
            d_filters.push_back(resampler::matched(*beams[index], rolloff));
        }
    }

    const resampler& lead() const { return d_filters.front(); }
    bool several() const { return d_filters.size() > 1; }
    /// The carrier that undoing the keying takes out as well, in cycles a symbol.
    double frequency() const { return d_keying.frequency(); }

    /// Returns the leading beam's samples.
    const signal& sample(const tuning& tuned, double start, double period, int symbols) {
        for (std::size_t n = 0; n < d_rows.size(); ++n) {
            d_rows[n].resize(2 * std::size_t(symbols));
            d_filters[n].sample(tuned, start, period / 2, 2 * symbols, d_rows[n].data());
        }
        return d_rows.front();
    }

    /// The rows of what was just sampled, as for keying_remover::apply().
    const signal& unkeyed(std::int64_t first, int idle) {
        std::vector<cfloat*> others;
        for (std::size_t n = 1; n < d_rows.size(); ++n) {
            others.push_back(d_rows[n].data());
        }
        d_keying.apply(d_rows[0].data(), first, int(d_rows[0].size()) / 2, idle, others);
        if (!several()) {
            return d_rows.front();
        }
        d_interleaved.resize(d_rows.size() * d_rows[0].size());
        for (std::size_t n = 0; n < d_rows.size(); ++n) {
            for (std::size_t k = 0; k < d_rows[n].size(); ++k) {
                d_interleaved[k * d_rows.size() + n] = d_rows[n][k];
            }
        }
        return d_interleaved;
    }

private:
    std::vector<resampler> d_filters;
    keying_remover d_keying;
    std::vector<signal> d_rows;
    signal d_interleaved;
};

} // namespace gr::correntropy::dsp
