// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/array/beamformer.h"
#include "dsp/sync/rehearsal.h"

namespace gr::correntropy::dsp {

/// Goes on from a rehearsal on the beam `lead` to a plan for all the beams, fitted to its
/// decisions. If that beam alone did not lock, a scratch detector tries them all. With two
/// `streams`, the second is looked for in what the first leaves over.
void rehearse_beams(rehearsal& run, survey& found, const beam_list& beams, int lead,
                    const signal_format& format, int streams);

} // namespace gr::correntropy::dsp
