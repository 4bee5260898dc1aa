// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/acquire/window_search.h"

#include "dsp/acquire/alignment.h"
#include "dsp/acquire/blind_fit.h"
#include "dsp/acquire/decision_fit.h"
#include "dsp/model/data_checks.h"

namespace gr::correntropy::dsp {
namespace {

// Standard deviation of one symbol's contribution to the score.
constexpr float score_spread = 0.33F;
// Gain, DC, carrier and the choice among starts, counted as so many real parameters.
constexpr float other_parameters = 16;
// A shorter window can't show that a doubtful model beats no equalizer.
constexpr int convincing_window = 1024;

// The kurtosis of Gaussian noise once its outliers are gone, and its spread for one sample.
template <class T>
constexpr float noise_kurtosis = is_complex<T> ? 1.76F : 2.5F;
template <class T>
constexpr float kurtosis_spread = is_complex<T> ? 1.0F : 2.6F;

constexpr int blind_steps = 14;
constexpr int tap_steps = 30;
constexpr float second_tap_size = 0.6F;
constexpr double golden_angle = 2.4; // its multiples never repeat

} // namespace

template <class T>
window_search<T>::window_search(const window<T>& input, const search_context<T>& context,
                                fit_tools<T>& tools)
    : d_input(input), d_symbols(input.setup().symbols), d_context(context), d_tools(tools),
      d_plain_work(-tools.spent), d_plain(open_eye(input, input.centre_tap(), 0, 0, tools)) {
    d_plain_work += tools.spent;
}

/// Reuses a fit with no steps. The budget pays for each start that is tried, shared or not.
template <class T>
const equalized<T>& window_search<T>::again(const equalized<T>& fit) {
    d_tools.spent += d_plain_work;
    return fit;
}

template <class T>
bool window_search<T>::looks_like_symbols(const equalized<T>& fit, float sigmas) const {
    constexpr float least_gap = 0.2F;
    const bool tells =
        d_symbols.points.modulus() - d_symbols.impropriety < noise_kurtosis<T> - least_gap;
    return !tells || fit.kurtosis < noise_kurtosis<T> - sigmas * kurtosis_spread<T> /
                                                            std::sqrt(float(d_input.count()));
}

template <class T>
bool window_search<T>::ends_periodic(const equalized<T>& fit) {
    constexpr int longest_period = 16;
    constexpr float likeness = 0.93F;
    const int count = std::min(d_input.count(), 6 * longest_period);
    d_tools.charge(0, 1);
    const view<T> end = fit.filtered.all() + (d_input.count() - count);
    return matches_delayed(d_input.setup().ops, end, end, count, longest_period, likeness);
}

/// False if the decisions repeat or leave much of the constellation unused.
template <class T>
bool window_search<T>::carries_data(const candidate<T>& fit) {
    const link_setup<T>& setup = d_input.setup();
    const int count = std::min(d_input.count(), convincing_window);
    d_tools.spent += 4 * count;
    // A pattern longer than this has too many different outputs to be fitted by chance.
    const int period = std::clamp(3 * fit.free_taps, 16, 64);
    buffer<T> scratch(count);
    return !idling(setup, fit.outputs.all().first(count), scratch.all()) &&
           !repeats(setup, fit.symbols.all().first(count), period, scratch.all()) &&
           !uses_few_points(d_symbols, fit.symbols.all().first(count));
}

/// How much score the free parameters could have gained on noise.
template <class T>
float window_search<T>::margin(int free_taps) const {
    const float parameters = float(dimensions<T> * free_taps) + other_parameters;
    return score_spread * std::sqrt(2 * parameters / float(d_input.count()));
}

template <class T>
void window_search<T>::consider(const candidate<T>& fit) {
    const float score = fit.score();
    const float luck = margin(fit.free_taps);
    const float impostor = d_symbols.impostor_score + impostor_clearance;
    const bool certain = score > impostor + luck;
    // An uncertain model is still worth following if it is likely, or clearly beats no equalizer.
    const bool likely = score > d_symbols.noise_score + luck && score > impostor + luck / 2;
    const bool useful =
        likely || (d_input.count() >= convincing_window &&
                   score > std::max(d_symbols.noise_score, d_plain_score) + luck / 2);
    // Fitting p taps to n symbols hides p / n of the error, and adds as much on other symbols.
    const float overfit = 2 * float(fit.free_taps) / float(d_input.count());
    const float fair_score = score - overfit * (1 - score);
    if ((certain || useful) &&
        std::pair(certain, fair_score) > std::pair(d_best && d_best->certain, best_score()) &&
        carries_data(fit)) {
        d_best = {fit.model, fair_score, certain};
        d_best_free_taps = fit.free_taps;
    }
}

template <class T>
candidate<T> window_search<T>::refine_taps(candidate<T> fit) {
    const int count = d_input.count();
    const int taps = std::min(std::max(count / 16, 7) * d_input.setup().layout.sps, count / 6) | 1;
    return refine(d_input, std::move(fit), taps, tap_steps, d_tools);
}

template <class T>
void window_search<T>::try_known_taps() {
    if (d_context.previous != nullptr) {
        try_from(open_eye(d_input, d_input.with_taps_of(*d_context.previous), 0, 0, d_tools),
                 false);
    }
    if (!d_context.carrier_only) {
        try_from(again(d_plain), true);
    }
}

template <class T>
void window_search<T>::try_from(const equalized<T>& fit, bool is_plain) {
    constexpr float beyond_improving = 0.9F;
    if (looks_like_symbols(fit, 2)) {
        d_plain_score = is_plain ? decide(d_input, fit).score() : d_plain_score;
        try_decisions(fit, d_symbols.noise_score);
    }
    if (!is_complex<T> && !d_context.carrier_only && best_score() < beyond_improving) {
        try_decisions(span_extremes(d_input, again(fit), d_tools), d_symbols.impostor_score);
    }
}

/// Goes on from unit-power outputs for as long as their score keeps its promise.
template <class T>
void window_search<T>::try_decisions(equalized<T> fit, float least_score) {
    candidate<T> turned = find_carrier(d_input, std::move(fit), d_tools);
    if (turned.score() < least_score) {
        return;
    }
    turned = refine(d_input, std::move(turned), 0, 3, d_tools);
    if (turned.score() <
        d_symbols.impostor_score + (d_input.count() > short_window ? 0 : margin(0) / 3)) {
        return;
    }
    turned = refine(d_input, std::move(turned), 0, 6, d_tools);
    consider(turned);
    if (!d_context.carrier_only && carries_data(turned)) {
        consider(refine_taps(std::move(turned)));
    }
}

template <class T>
void window_search<T>::try_blind(unsigned& attempts) {
    constexpr float good_enough = 0.6F;
    const int sps = d_input.setup().layout.sps;
    for (int start = 0; start < 2 && !(d_best && d_best->certain && d_best->score > good_enough);
         ++start) {
        // A second tap leads to another minimum; each attempt puts it somewhere new.
        const int n = start == 0 ? 0 : int(attempts++ % 128);
        const int turns = n / 2;
        const auto angle = float(M_PI + turns * (is_complex<T> ? golden_angle : M_PI));
        const T second = as_sample<T>(std::polar(second_tap_size * float(start), angle));
        equalized<T> fit =
            open_eye(d_input, d_input.centre_tap((n % 2 == 0 ? -1 : 1) * sps, second),
                     std::max(d_input.count() / 64 + 5, 5 * sps) | 1, blind_steps, d_tools);
        if (looks_like_symbols(fit, 4)) {
            consider(refine_taps(find_carrier(d_input, std::move(fit), d_tools)));
        }
    }
}

template <class T>
std::optional<hypothesis<T>> window_search<T>::result() {
    // Among many windows, one will look better than the model in use by luck.
    constexpr float least_lead = 0.06F;
    if (!d_best || d_best->score < d_context.score_to_beat +
                                       std::max(least_lead, 0.9F * margin(d_best_free_taps))) {
        return std::nullopt;
    }
    hypothesis<T> best = *d_best;
    candidate<T> fit = evaluate(d_input, best.model, d_tools);
    const link_model<T>* previous = d_context.previous;
    const bool same_transmission = previous != nullptr &&
                                   (d_context.continuing || d_context.carrier_only) &&
                                   same_taps(d_input.setup().ops, *previous, best.model);
    best.model = same_transmission
                     ? align_with(d_input, best.model, *previous)
                     : align_with_input(d_input, std::move(fit), d_best_free_taps, d_tools);
    return best;
}

template class window_search<float>;
template class window_search<cfloat>;

} // namespace gr::correntropy::dsp
