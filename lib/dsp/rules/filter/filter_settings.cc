// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/rules/filter/filter_settings.h"

#include "dsp/core/checks.h"
#include "dsp/rules/declare/rule_definition.h"

namespace gr::correntropy::dsp {
namespace {

constexpr int max_update_every = 1024;
constexpr std::size_t max_training = 1U << 24U;
/// Up to here least squares is cheap enough to train with.
constexpr int max_least_squares_trainer = 128;

template <class T>
situation situation_of(const filter_settings<T>& settings) {
    situation found{settings.forward_taps() + settings.feedback_taps, settings.sps,
                    settings.update_every, is_complex<T>, settings.references};
    if (settings.points) {
        found.points = int(settings.points->points().size());
        found.power = settings.points->power();
        found.spacing = settings.points->spacing();
    }
    return found;
}

} // namespace

template <class T>
const filter_settings<T>& filter_settings<T>::checked() const {
    check_range("num_taps", num_taps, 1, points ? max_equalizer_taps : max_filter_taps);
    check_range("references", references, 1, max_references);
    check_range("sps", sps, 1, max_sps);
    check_range("update_every", update_every, 1, max_update_every);
    check_range("feedback_taps", feedback_taps, 0, max_equalizer_taps);
    check_range<std::size_t>("training's length", training.size(), 0, max_training);
    check_usable("training", training);
    return *this;
}

template <class T>
rule filter_settings<T>::complete(const rule& chosen) const {
    if (chosen.blind() && !points) {
        refuse("rule must be a supervised one, such as mccc_vc_kalman, rls or lms; ", chosen.name(),
               " is blind and runs only in an equalizer");
    }
    if (!chosen.equalizes() && points) {
        refuse("rule must be one that can equalize, such as scip or mccc_vc_rls; ", chosen.name(),
               " runs only in an adaptive_filter");
    }
    if (chosen.definition().learns_from == guide::statistics && feedback_taps > 0) {
        refuse("feedback_taps must be 0 with the rule ", chosen.name(),
               ", which leaves the phase open, so that decisions mean nothing");
    }
    return chosen.definition().complete(chosen, situation_of(*this));
}

template <class T>
rule filter_settings<T>::trainer() const {
    const bool short_filter = num_taps + feedback_taps <= max_least_squares_trainer;
    return complete(short_filter ? mccc_vc_rls() : mccc_vc_nlms(0.5));
}

template struct filter_settings<float>;
template struct filter_settings<cfloat>;

} // namespace gr::correntropy::dsp
