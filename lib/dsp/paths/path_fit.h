// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/paths/path_window.h"

namespace gr::correntropy::dsp {

/// Fits a window, and corrects the profile by what the fit leaves: carrier, clock, DC, the paths
/// and their Doppler spread. It goes round until they have settled.
///
/// `news` is the share of the window that the profile has not yet learned from, and `memory` the
/// symbols that it has learned from before the window. With none, the window alone counts.
void fit_paths(path_window& window, const link_samples& samples, float news, double memory,
               path_profile& link);

} // namespace gr::correntropy::dsp
