// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/resampler.h"
#include "dsp/frontend/signal_format.h"
#include "dsp/survey/scanner.h"

namespace gr::correntropy::dsp {

/// Finds OQPSK and MSK, whose edges cancel in the usual product. Each edge squared gives a line
/// instead, at twice the carrier plus or minus the clock, and so both with their phases.
class stagger_scanner final : public scanner {
public:
    stagger_scanner(resampler& wide, const signal_format& format);

    void restart(double /*time*/, double centre) override { d_centre = centre; }
    void release(double /*time*/) override {}
    std::optional<sighting> look(interval window) override;

private:
    std::optional<sighting> find_lines(interval window);

    resampler& d_wide;
    double d_range;
    double d_edge_width;
    double d_centre = 0;
};

} // namespace gr::correntropy::dsp
