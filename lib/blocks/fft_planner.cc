// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/core/fft.h"

#include <gnuradio/fft/fft.h>

std::mutex& gr::correntropy::dsp::fft_planner_mutex() { return gr::fft::planner::mutex(); }
