// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/array/input_meter.h"

#include "dsp/sync/channel_fit.h"

#include <numeric>

namespace gr::correntropy::dsp {
namespace {

// What an input reads on which the fit finds too little of the signal, in dB.
constexpr double unseen_db = -30;
constexpr double least_ratio = 0.25;
constexpr double pause = 4096;

} // namespace

input_meter::input_meter(const beamformer& array, double rolloff)
    : d_array(array), d_rolloff(rolloff) {
    for (std::size_t a = 0; a < array.inputs().size() && array.several(); ++a) {
        d_matched.push_back(resampler::matched(*array.inputs()[a], rolloff));
    }
}

void input_meter::measure(const excerpt& sent, double frequency) {
    d_next = sent.start + pause;
    d_snrs.clear();
    for (std::size_t a = 0; a < d_matched.size(); ++a) {
        const excerpt y = d_array.read_input(a, d_matched[a], {sent.start, 0, frequency},
                                             {sent.start, sent.time(sent.size())}, sent.step);
        channel_fit fit(beamformer::longest_delay + 4, sent.size() / 2);
        double ratio = 0;
        if (y.mean_power() > 0 && fit.measure(y.samples, sent.samples, 0)) {
            const excerpt rest{fit.leftover()};
            const double fitted_share = 2.0 * fit.margin() / rest.size();
            // The matched filter passes 1 - rolloff / 4 of a symbol's energy at these instants.
            ratio =
                (y.mean_power() * (1 - fitted_share) / rest.mean_power() - 1) / (1 - d_rolloff / 4);
        }
        d_snrs.push_back(ratio > least_ratio ? 10 * std::log10(ratio) : unseen_db);
    }
}

std::vector<double> shares_of(const std::vector<double>& snrs_db) {
    std::vector<double> shares(snrs_db.size());
    std::transform(snrs_db.begin(), snrs_db.end(), shares.begin(),
                   [](double db) { return db > unseen_db ? std::pow(10, db / 10) : 0; });
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (double& share : shares) {
        share = total > 0 ? share / total : 1 / double(shares.size());
    }
    return shares;
}

} // namespace gr::correntropy::dsp
