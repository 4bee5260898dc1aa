// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/rules/filter/frame.h"

#include <functional>

namespace gr::correntropy::dsp {

/// Writes a segment's output and decisions without adapting.
using fixed_filter = std::function<void(segment)>;

/// For the instruction set in use.
fixed_filter fixed_filter_on(frame<float>& data);
fixed_filter fixed_filter_on(frame<cfloat>& data);

} // namespace gr::correntropy::dsp
