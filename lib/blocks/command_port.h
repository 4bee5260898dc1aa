// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/messages.h"

#include <gnuradio/logger.h>
#include <pmt/pmt.h>

namespace gr::correntropy {

inline constexpr std::int64_t longest_status_interval = 1'000'000'000'000;

inline std::int64_t status_interval_from(const pmt::pmt_t& value) {
    const char* const name = "status_interval";
    return std::int64_t(
        dsp::check_range(name, number_from(name, value), 0.0, double(longest_status_interval)));
}

/// Calls `apply(name, value)` for each setting in a `cmd` message. What is wrong is logged, since
/// an exception that left a handler would kill the block's thread.
template <class Apply>
void apply_command(const pmt::pmt_t& message, logger& log, Apply apply) {
    const auto apply_entry = [&](const pmt::pmt_t& entry) {
        try {
            if (!pmt::is_pair(entry) || !pmt::is_symbol(pmt::car(entry))) {
                dsp::refuse("it must be a dict with symbols as keys");
            }
            apply(pmt::symbol_to_string(pmt::car(entry)), pmt::cdr(entry));
        } catch (const std::exception& error) {
            log.warn("cmd ignored: {}", error.what());
        }
    };
    if (pmt::is_pair(message) && pmt::is_symbol(pmt::car(message))) {
        apply_entry(message);
        return;
    }
    pmt::pmt_t rest = message;
    for (; pmt::is_pair(rest); rest = pmt::cdr(rest)) {
        apply_entry(pmt::car(rest));
    }
    if (!pmt::is_null(rest)) {
        log.warn("cmd ignored: it must be a dict of settings");
    }
}

} // namespace gr::correntropy
