// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/tags.h"
#include "dsp/checks.h"

namespace gr::correntropy {

/// Where an equalizer's training starts: from stream tags, or from the caller of process().
class training_marks {
public:
    training_marks(bool has_sequence, const std::string& tag)
        : d_has_sequence(has_sequence), d_tag(tag.empty() ? pmt::PMT_NIL : pmt::intern(tag)) {
        if (!has_sequence && !tag.empty()) {
            dsp::refuse("training_tag needs a training sequence, but training is empty");
        }
    }

    /// Counted from the start of this buffer.
    std::vector<std::int64_t> among(block& owner, const std::vector<tag_t>& tags) const {
        return pmt::is_null(d_tag) ? std::vector<std::int64_t>()
                                   : tag_positions(owner, tags, d_tag);
    }

    /// In order, if all lie within `count` samples.
    std::vector<std::int64_t> checked(std::vector<std::int64_t> starts, std::size_t count) const {
        if (!starts.empty() && !d_has_sequence) {
            dsp::refuse("training_starts needs a training sequence, and this block has none");
        }
        for (const std::int64_t start : starts) {
            dsp::check_range<std::int64_t>("training_starts", start, 0, std::int64_t(count) - 1);
        }
        std::sort(starts.begin(), starts.end());
        return starts;
    }

private:
    bool d_has_sequence;
    pmt::pmt_t d_tag;
};

} // namespace gr::correntropy
