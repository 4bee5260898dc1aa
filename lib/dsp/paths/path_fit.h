// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/paths/path_window.h"

namespace gr::correntropy::dsp {

struct fit_terms {
    float news;    // the share of the window that the profile has not yet learned from
    double memory; // the symbols that it has learned from before it; with none, the window alone
                   // counts
    bool leads;    // if not, the carrier, the clock and the spread stay as they are
};

/// Fits a window, and corrects the profile by what the fit leaves: carrier, clock, DC, the paths
/// and their Doppler spread. It goes round until they have settled.
void fit_paths(path_window& window, const link_samples& samples, fit_terms terms,
               path_profile& link);

} // namespace gr::correntropy::dsp
