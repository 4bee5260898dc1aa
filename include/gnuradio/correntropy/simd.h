// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/correntropy/api.h>

#include <string>
#include <vector>

namespace gr::correntropy {

/// The instruction sets that both this build and this processor have, best first.
CORRENTROPY_API std::vector<std::string> simd_targets();

/// The instruction set that new blocks will use.
CORRENTROPY_API std::string simd_target();

/// Makes blocks created from now on use one of simd_targets().
CORRENTROPY_API void set_simd_target(const std::string& name);

} // namespace gr::correntropy
