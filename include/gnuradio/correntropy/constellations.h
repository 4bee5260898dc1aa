// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/correntropy/api.h>
#include <gnuradio/gr_complex.h>

#include <string>
#include <vector>

namespace gr::correntropy {

/// The names that constellation_points() knows.
CORRENTROPY_API std::vector<std::string> constellation_names();

/// The points for a name such as "4pam" or "16-QAM". PAM is on the odd integers; the rest have
/// unit power.
CORRENTROPY_API std::vector<gr_complex> constellation_points(const std::string& name);

/// The same points in the order of their Gray labels, which is how soft bits number them.
CORRENTROPY_API std::vector<gr_complex> labelled_points(const std::string& name);

} // namespace gr::correntropy
