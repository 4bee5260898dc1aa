// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/delaying_block.h"
#include "blocks/training_marks.h"
#include "dsp/simd/flush_denormals.h"

namespace gr::correntropy {

/// The tags that an equalizer looks for.
struct stream_keys {
    std::string training;
    std::string length;
};

/// What the two equalizers share on top of `Controlled`: decimation, and the starts of training.
template <class Controlled>
class equalizing_block : public Controlled, public delaying_block {
public:
    int decimation() const override { return d_decimation; }

protected:
    template <class... Arguments>
    equalizing_block(int sps, bool has_training, const stream_keys& keys, Arguments&&... arguments)
        : Controlled(std::forward<Arguments>(arguments)...),
          delaying_block(sps, this->delay(), keys.length), d_decimation(sps),
          d_marks(has_training, keys.training, d_logger) {}

    /// As Controlled::decimate(), with training at the indices `starts`.
    template <class Step>
    std::size_t equalize(std::size_t count, const std::vector<std::int64_t>& starts,
                         std::size_t slice, Step step) {
        for (const std::int64_t start : d_marks.checked(starts, count)) {
            this->kernel()->start_training(start);
        }
        const std::size_t made = this->decimate(count, d_decimation, slice, step);
        d_marks.count_symbols(made);
        return made;
    }

    bool streaming() const { return this->kernel()->streaming(); }

    void end_stream() override {
        const dsp::flush_denormals flush;
        this->kernel()->end_stream();
        d_marks.warn_if_unused();
    }

private:
    void notice(const tag_t& tag, std::int64_t ahead) override {
        if (d_marks.starts_at(tag)) {
            this->kernel()->start_training(ahead);
        }
    }

    int d_decimation;
    training_marks d_marks;
};

} // namespace gr::correntropy
