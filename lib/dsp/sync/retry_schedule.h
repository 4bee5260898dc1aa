// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/survey/survey.h"
#include "dsp/sync/equalizer_plan.h"
#include "dsp/sync/fingerprint.h"

namespace gr::correntropy::dsp {

/// Decides when a signal that would not lock gets another survey and rehearsal, which cost as much
/// as following it for a hundred times as long. It gets several in a row, since a hard channel
/// needs luck, and then ever fewer. Any change in the input makes it a new signal.
class retry_schedule {
public:
    struct attempt {
        survey found;
        equalizer_plan plan;
    };

    explicit retry_schedule(const signal_format& format) : d_format(format) {}

    /// The last attempt, with its clock brought up to date, if that will do for this sighting.
    /// `held` is all that has not been settled.
    std::optional<attempt> stand_in(const sighting& seen, interval held, resampler& matched);
    void failed(const attempt& made, interval held, resampler& matched);
    void succeeded() { d_failure.reset(); }

private:
    struct failure {
        attempt last;
        fingerprint print;
        double since;
        double next_try = 0;
    };

    survey carried_on(const sighting& seen, resampler& matched) const;

    const signal_format& d_format;
    std::optional<failure> d_failure;
};

} // namespace gr::correntropy::dsp
