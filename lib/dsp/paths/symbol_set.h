// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/oscillator.h"
#include "dsp/frontend/signal_format.h"
#include "dsp/model/alphabet.h"

namespace gr::correntropy::dsp {

/// The points of the engine's symbols, which may be real, at unit variance.
struct symbol_set {
    explicit symbol_set(const signal_format& format)
        : real(!format.has_carrier || format.staggered()),
          symbols(constellation<cfloat>(format.staggered() ? std::vector<cfloat>{-1, 1}
                                                           : format.points)),
          centre(symbols.centre / symbols.scale) {}

    bool real;
    alphabet<cfloat> symbols; // about their mean,
    cfloat centre;            // which is this

    float half_dimensions() const { return real ? 0.5F : 1; }
    /// The turns that leave the points as they are.
    int symmetry() const { return real ? std::min(symbols.symmetry, 2) : symbols.symmetry; }
    /// The turn by so many of those.
    cfloat turn(double steps) const {
        const cfloat rough = phasor(steps / symmetry());
        return real ? std::round(rough.real()) : rough;
    }
    float spacing() const { return symbols.points.spacing(); }
    /// In nats.
    float entropy() const { return std::log(float(symbols.points.points().size())); }
    cfloat nearest(cfloat value) const { return symbols.points.nearest(value - centre) + centre; }

    /// The mean over the points of exp(-error power / variance), for a real error half of that.
    float likelihood(cfloat value, float variance) const {
        constexpr float negligible = 20;
        const float precision = half_dimensions() / variance;
        float total = 0;
        for (const cfloat point : symbols.points.points()) {
            const float cost = precision * power(value - centre - point);
            total += cost < negligible ? std::exp(-cost) : 0;
        }
        return total / float(symbols.points.points().size());
    }

    /// The log-likelihood ratio of `value` as the symbol `known`, to that as any symbol. Its
    /// exponential has a mean of 1 on other data, on noise, and on anything else that knows nothing
    /// of `known`. One wrong symbol can't outweigh many right ones.
    float evidence_of(cfloat known, cfloat value, float variance) const {
        constexpr float wrong_share = 0.01F;
        constexpr float far_from_all = 1e-5F;
        // An error far beyond a tiny variance still favours the nearest point.
        const float width = std::max(variance, half_dimensions() * power(spacing()) / 16);
        const float own = std::exp(-half_dimensions() * power(value - known) / width);
        const float any = likelihood(value, width);
        const auto most = float(symbols.points.points().size()); // if `known` is no point
        const float ratio = std::min((own + far_from_all) / (any + far_from_all), most);
        return std::log(wrong_share + (1 - wrong_share) * ratio);
    }
};

} // namespace gr::correntropy::dsp
