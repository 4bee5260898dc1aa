// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/acquire/blind_fit.h"
#include "dsp/acquire/decision_fit.h"
#include "signals.h"

namespace gr::correntropy::dsp {

/// A link in a sample store, with what each stage of the receiver needs to run alone.
template <class T>
struct stage_rig {
    static constexpr int length = 2048;

    link_setup<T> setup{constellation<T>(usual_points<T>()), tap_layout(21, 1)};
    fit_tools<T> tools{setup};
    sample_store<T> input{setup.ops, 1, 2 * length};
    link<T> air;

    explicit stage_rig(link<T> given = link<T>(length)) : air(std::move(given)) {
        input.append(air.received.data(), length);
    }

    window<T> take(symbol_index first, int count) {
        auto taken = tools.take(input, first, count);
        if (!taken) {
            throw std::runtime_error("the window is silent");
        }
        return *taken;
    }

    /// Fitted to the sent symbols, which leaves no rotation or delay open.
    hypothesis<T> true_model(int first = 32, int count = 480) {
        const window<T> stretch = take(first, count);
        return {fit_known(stretch, stretch.centre_tap(), &air.sent[first], 21, 10, tools).model, 2,
                0, first, first + count};
    }
};

} // namespace gr::correntropy::dsp
