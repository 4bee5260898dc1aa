// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/sync/symbol_queue.h"

namespace gr::correntropy::dsp {

/// What the engine makes of the samples with no knowledge of frames.
class blind_stream {
public:
    virtual ~blind_stream() = default;

    virtual const symbol_queue& outputs() const = 0;
    /// Outputs before this are final.
    virtual std::int64_t settled() const = 0;
    /// Whether more will be settled soon, as when it is locked.
    virtual bool following() const = 0;

    virtual double time_of(std::int64_t symbol) const = 0;
    virtual std::int64_t symbol_at(double time) const = 0;
    virtual double frequency_at(double time) const = 0;
};

} // namespace gr::correntropy::dsp
