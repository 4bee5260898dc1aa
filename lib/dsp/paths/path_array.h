// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/paths/path_window.h"

namespace gr::correntropy::dsp {

/// A window and a profile for each beam. The one with the best SNR comes first, and leads: the
/// others take its carrier, clock and Doppler spread. Sums over the beams are in units of each
/// one's noise.
class path_array {
public:
    explicit path_array(link_samples& samples);

    /// With one path, at the level of the samples in `anchor`. The beam of `at` leads.
    void start(const sampling& at, double spread, symbol_range anchor);
    /// As fit_paths().
    void fit(symbol_range window, const symbol_beliefs& beliefs, float news, double memory);
    /// Moves the noise by this `share` of the way to `ratio` times what it is.
    void scale_noise(float ratio, float share);

    const std::vector<path_profile>& links() const { return d_links; }
    void resume(const std::vector<path_profile>& links) { d_links = links; }
    /// One for each link.
    const std::vector<path_window>& windows() const { return d_windows; }
    const path_window& lead() const { return d_windows.front(); }

    /// The response's energy at symbol k, and that of its error.
    float level_at(symbol_index k) const;
    float doubt_at(symbol_index k) const;
    /// The long-term mean of the level.
    float usual_level() const;
    /// The share of the response that changes across `range`, leaving aside its phase.
    float change_across(symbol_range range) const;
    /// The numbers that were in effect fitted.
    float freedom() const;
    /// The leading beam's at symbol k, as users get it.
    signal response_at(symbol_index k) const;

private:
    template <class Figure>
    auto sum_of(Figure figure) const;

    link_samples& d_samples;
    std::vector<path_window> d_windows;
    std::vector<path_profile> d_links;
    std::vector<float> d_snrs; // of the last fit
};

} // namespace gr::correntropy::dsp
