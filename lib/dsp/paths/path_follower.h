// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/paths/path_detector.h"

#include <functional>

namespace gr::correntropy::dsp {

/// Works outwards from a few symbols: fits the paths, detects as far as the fit can be trusted, and
/// fits again. Each symbol is detected several times, the last with a fit from both sides of it.
class path_follower {
public:
    /// A symbol's value at unit variance, or NaN if it is not known.
    using pattern = std::function<cfloat(symbol_index)>;

    /// The most detected symbols in a window.
    static constexpr int longest_history = 640;
    /// It reads this many symbols past what it has detected, and before any end that it is given.
    static constexpr int look_ahead = longest_history / 2 + 2 * path::longest_delay;
    static constexpr int look_back = 3 * longest_history / 2 + 2 * path::longest_delay;

    path_follower(link_samples& samples, const symbol_set& set, pattern known);

    /// Fits the symbols in `anchor`, of a signal that lies within `limits`. If none of them is
    /// known, it starts from the nearest points.
    void start(const sampling& at, double spread, symbol_range anchor, symbol_range limits);
    /// Detects more on both sides. False once that is done, or is as long as a window can be.
    bool grow();
    /// Detects all the way back to the limit.
    void reach_back();
    /// Detects more at the end. False if that is at the limit.
    bool advance();
    /// Detects the last symbols again, since no later step will.
    void finish();
    /// A nearer end forgets all that lies beyond it.
    void set_end(symbol_index end);
    void resume(const std::vector<path_profile>& earlier) { d_fit.resume(earlier); }
    void release(symbol_index first) { d_beliefs.release(first - path_window::margin); }

    /// For those of `range` in the last window, less what fitting alone could gain.
    float evidence_of_known(symbol_range range);
    /// That, and the evidence of the unknown ones against Gaussian noise.
    float evidence_of_all(symbol_range range);
    /// The same for the unknown symbols of the last step, against Gaussian noise.
    float evidence_of_data() const { return d_evidence; }

    /// The log-likelihood ratio of the known symbols in `range` still turning by `rate`, in cycles
    /// a symbol, to that of their standing still.
    float evidence_of_turning(symbol_range range, double rate) const;

    symbol_range detected() const { return d_detected; }
    symbol_range limits() const { return d_limits; }
    /// Symbols before this will not be detected again.
    symbol_index final_end() const { return d_detected.end - revised(); }
    /// Whether the samples for advance() are there, and the symbol at which they end.
    bool can_advance() const { return d_samples.arrived(link().at, d_detected.end + look_ahead); }
    symbol_index stream_end() const {
        const sampling& at = link().at;
        return std::llround(at.epoch + (d_samples.input().head() - at.time) / at.period);
    }
    const symbol_set& set() const { return d_set; }
    const symbol_beliefs& beliefs() const { return d_beliefs; }
    /// One for each beam, and the leading one.
    const std::vector<path_profile>& links() const { return d_fit.links(); }
    const path_profile& link() const { return links().front(); }
    /// The response changes, and not only its phase.
    bool fading() const;
    /// At the last step: the response at two taps a symbol, and Es/N0 in dB.
    signal response() const { return d_fit.response_at(final_end()); }
    double snr() const { return 10 * std::log10(d_fit.level_at(final_end()) + 1e-9); }
    /// The variance that a symbol would have at the usual level.
    float usual_variance() const { return 1 / d_fit.usual_level(); }

private:
    int history() const;
    int longest_step() const { return history() / 2; }
    int revised() const { return 3 * history() / 5; }
    void extend(symbol_index end);
    void guess(symbol_range anchor);
    void settle(int rounds);
    void step(symbol_range around, int before, int after, int revise);
    int trusted_reach(symbol_index from, int way, int most) const;
    void calibrate(symbol_range range, symbol_range seen);
    void learn_caution(symbol_range end, const signal& guessed);
    /// The error power that takes a symbol to the next point's side, as often as not.
    float boundary() const { return power(d_set.spacing() / 2) / d_set.half_dimensions() / 2; }
    float overfit(symbol_range range) const;

    link_samples& d_samples;
    const symbol_set& d_set;
    pattern d_known;
    path_array d_fit;
    std::unique_ptr<path_detector> d_detector;

    symbol_beliefs d_beliefs;
    symbol_range d_limits, d_detected;
    int d_news = 0;         // symbols that the last step added
    double d_memory = 0;    // symbols that have left the window
    double d_flutter = 0;   // the share of the response that changes in a window
    float d_caution = 1;    // by which the fit's error is taken to be larger
    float d_efficiency = 1; // what the last decisions tell, as a share of what known symbols would
    float d_evidence = 0;
};

} // namespace gr::correntropy::dsp
