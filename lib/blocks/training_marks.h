// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/checks.h"

#include <gnuradio/logger.h>
#include <gnuradio/tags.h>

#include <atomic>
#include <string>

namespace gr::correntropy {

/// Where an equalizer's training starts: at stream tags, or where the caller of process() says.
/// It warns, once, if a training sequence is left unused because no start comes.
class training_marks {
public:
    training_marks(bool has_sequence, const std::string& tag, logger_ptr log)
        : d_has_sequence(has_sequence), d_key(tag.empty() ? pmt::PMT_NIL : pmt::intern(tag)),
          d_log(std::move(log)), d_waiting(has_sequence) {
        if (!has_sequence && !tag.empty()) {
            dsp::refuse("training_tag needs a training sequence, but training is empty");
        }
    }

    bool starts_at(const tag_t& tag) {
        const bool starts = !pmt::is_null(d_key) && pmt::eq(tag.key, d_key);
        d_waiting = d_waiting && !starts;
        return starts;
    }

    /// In order, if all lie within `count` samples.
    std::vector<std::int64_t> checked(std::vector<std::int64_t> starts, std::size_t count) {
        if (!starts.empty() && !d_has_sequence) {
            dsp::refuse("training_starts needs a training sequence, and this block has none");
        }
        for (const std::int64_t start : starts) {
            dsp::check_range<std::int64_t>("training_starts", start, 0, std::int64_t(count) - 1);
        }
        std::sort(starts.begin(), starts.end());
        d_waiting = d_waiting && starts.empty();
        return starts;
    }

    void count_symbols(std::size_t symbols) {
        if (d_waiting && (d_symbols += symbols) >= patience) {
            warn_if_unused();
        }
    }

    void warn_if_unused() {
        if (d_symbols == 0 || !d_waiting.exchange(false)) {
            return;
        }
        const std::string cause =
            pmt::is_null(d_key) ? "training_tag is empty, and no training_starts were given"
                                : "no tag named \"" + pmt::symbol_to_string(d_key) + "\" has come";
        d_log->warn("training is unused after {} symbols: {}", d_symbols.load(), cause);
    }

private:
    static constexpr std::size_t patience = 10'000; // symbols

    bool d_has_sequence;
    pmt::pmt_t d_key;
    logger_ptr d_log;
    std::atomic<bool> d_waiting;
    std::atomic<std::size_t> d_symbols = 0;
};

} // namespace gr::correntropy
