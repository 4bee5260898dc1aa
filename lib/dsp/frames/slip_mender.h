// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frames/found_frame.h"

namespace gr::correntropy::dsp {

/// Turns each part of a blindly received frame by the symmetry that its known symbols show. Between
/// two that disagree the slip may lie anywhere, so the symbols there are marked as unknown.
void mend_slips(const frame_layout& layout, symbol_queue& symbols);

} // namespace gr::correntropy::dsp
