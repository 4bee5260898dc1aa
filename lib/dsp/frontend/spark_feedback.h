// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/excerpt.h"

namespace gr::correntropy::dsp {

/// What the decisions leave over of the matched filter's output, at two samples a symbol.
struct decided_rest {
    excerpt rest;
    oscillator carrier; // that was taken out of it
    double rolloff;
};

/// The spark remover as the stages behind the baseband see it.
class spark_feedback {
public:
    virtual ~spark_feedback() = default;

    /// The baseband is to stay as it is before this time, since symbols are being made of it.
    virtual void hold_until(double time) = 0;
    virtual bool wants_decisions() const = 0;
    /// Improves the sparks' shape, and with it the sparks in the baseband that are not held.
    virtual void learn_from(const decided_rest& decided) = 0;
};

} // namespace gr::correntropy::dsp
