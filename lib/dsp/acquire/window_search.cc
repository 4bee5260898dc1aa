// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/acquire/window_search.h"

#include "dsp/acquire/alignment.h"
#include "dsp/acquire/blind_fit.h"
#include "dsp/acquire/decision_fit.h"
#include "dsp/model/data_checks.h"
#include "dsp/model/symbol_block.h"

namespace gr::correntropy::dsp {
namespace {

// Gain, DC, noise and carrier, and the choice among starts and frequencies.
constexpr int other_parameters = 10;
// A model is followed if noise would do as well less than once in exp(this) tries. That is no
// lock yet, which needs far more.
constexpr float follow_surprise = 8;
// The evidence that a start must show, before any taps are fitted, to be worth going on with.
constexpr float promising_evidence = 5;
constexpr float promising_carrier_evidence = 5;
// Another model must beat the one in use by this share of its evidence, or by this much a symbol.
constexpr float least_lead_share = 0.25F;
constexpr float sufficient_lead = 0.5F;
constexpr float paired_lead = 1.04F;
// A shorter window can't tell shaping from chance.
constexpr int shortest_for_shaping = 240;

constexpr int blind_steps = 14;
constexpr float symbols_per_tap = 16;
constexpr int tap_steps = 30;

/// On dense points a parameter has many near-misses to choose from, so it counts as several.
template <class T>
int parameters_of(const candidate<T>& fit, const alphabet<T>& symbols) {
    const float choices = std::max(0.35F / symbols.phase_margin(), 1.0F);
    const int free =
        dimensions<T> * fit.free_taps + other_parameters + (fit.model.prior > 0 ? 4 : 0);
    return int(float(free) * (1 + std::log(choices)));
}

/// How many taps of each row a window can fit, and leave less uncertain than a likely echo.
template <class T>
int affordable_taps(const candidate<T>& fit) {
    const float uncertainty = std::max(1.5F * fit.model.noise / fit.sums.efficiency(), 1.0F);
    return int(float(fit.outputs.size()) / (symbols_per_tap * uncertainty));
}

} // namespace

template <class T>
window_search<T>::window_search(const window<T>& input, const search_context<T>& context,
                                fit_tools<T>& tools)
    : d_input(input), d_symbols(input.setup().symbols), d_context(context), d_tools(tools),
      d_plain(open_eye(input, input.centre_tap(), 0, 0, tools)) {}

template <class T>
bool window_search<T>::looks_like_symbols(const equalized<T>& fit, float sigmas) const {
    return d_tools.kurtosis().below_noise(fit.kurtosis, d_input.count(), sigmas);
}

template <class T>
bool window_search<T>::ends_periodic(const equalized<T>& fit) {
    constexpr int longest_period = 16;
    constexpr float likeness = 0.93F;
    const int count = std::min(d_input.count(), 6 * longest_period);
    d_tools.charge(0, 1);
    return repeats(d_input.setup().ops,
                   (fit.filtered.all() + (d_input.count() - count)).first(count), longest_period,
                   likeness);
}

/// False if the outputs repeat, since taps can make any symbols of a short pattern.
template <class T>
bool window_search<T>::carries_data(const candidate<T>& fit) {
    const array_ops<T>& ops = d_input.setup().ops;
    const view<T> y = fit.outputs.all().first(std::min(d_input.count(), 1024));
    d_tools.spent += 2 * y.size();
    // A pattern longer than this has too many different outputs to be fitted by chance.
    const int period = std::clamp(3 * fit.free_taps, 16, 64);
    // Silence or a tone beside a signal would take a point to itself.
    int idle = 0;
    for (int first = 0; first + block_symbols <= y.size(); first += block_symbols) {
        idle +=
            content_of(ops, (y + first).first(block_symbols)) == content::tone ? block_symbols : 0;
    }
    return 4 * idle <= y.size() && content_of(ops, y) == content::data &&
           !repeats(ops, y, period, fit.free_taps > 0 ? 0.65F : 0.85F);
}

/// Taps can also build a large constellation out of a small one, but only by adding colour. The
/// best filter for a weak signal does that too, so this is for clear points alone.
template <class T>
bool window_search<T>::adds_echoes(const candidate<T>& fit) const {
    constexpr float least_colour = 0.1F;
    const array_ops<T>& ops = d_input.setup().ops;
    return fit.free_taps > 0 && fit.sums.uncertainty == 0 &&
           colour_evidence(ops, fit.filtered.all()) > colour_evidence(ops, d_plain.filtered.all()) +
                                                          least_colour + 4 / float(d_input.count());
}

template <class T>
float window_search<T>::consider(const window<T>& input, const candidate<T>& fit) {
    float evidence = evidence_for(input.setup(), fit);
    if (d_symbols.line != T{} && fit.sums.uncertainty > 0) {
        // Symbols on a line stay on it under interference, so a narrow filter would gain by that
        // alone.
        evidence -=
            float(input.count()) * colour_evidence(input.setup().ops, fit.outputs.all()) / 2;
    }
    // Each parameter gains half a unit on this window, and loses as much on other symbols.
    const float fair = (evidence - float(parameters_of(fit, d_symbols))) / float(input.count());
    if (evidence > chance_evidence(parameters_of(fit, d_symbols), follow_surprise) &&
        fit.free_taps <= 3 * affordable_taps(fit) * input.setup().layout.sps &&
        (!d_best || fair > d_best->evidence) && carries_data(fit) && !adds_echoes(fit)) {
        d_best = {fit, &input, fair};
    }
    return fair;
}

template <class T>
bool window_search<T>::satisfied() const {
    return d_best && d_best->fit.model.law(d_symbols).separated();
}

template <class T>
candidate<T> window_search<T>::refine_taps(const window<T>& input, candidate<T> fit) {
    const tap_layout& layout = input.setup().layout;
    // As the eye opens, more taps become worth fitting.
    for (int fitted = 0;;) {
        const int columns = std::max(affordable_taps(fit), fit.model.noise < 0.3F ? 7 : 3);
        const int taps = std::min({columns * layout.sps, input.count() / 6, layout.num_taps,
                                   whitener<T>::most_taps}) |
                         1;
        if (2 * taps < 3 * fitted) {
            return fit;
        }
        fit = refine(input, std::move(fit), taps, tap_steps, d_tools);
        fitted = std::max(fit.free_taps, taps);
    }
}

/// Fits the taps, then asks whether the inner points are sent more often than the outer ones.
template <class T>
void window_search<T>::finish(const window<T>& input, candidate<T> fit) {
    constexpr int most_rounds = 3;
    // Decisions with no carrier behind them are not worth the work.
    d_tools.charge(input.count(), 1);
    if (is_complex<T> && evidence_for_carrier(input.setup(), fit) < promising_carrier_evidence) {
        return;
    }
    for (int round = 0; round < most_rounds; ++round) {
        fit = d_context.carrier_only ? std::move(fit) : refine_taps(input, std::move(fit));
        consider(input, fit);
        const bool even =
            satisfied() || d_symbols.shapings.size() == 1 || input.count() < shortest_for_shaping;
        auto shaped = even ? std::nullopt : find_shaping(input, fit, d_tools);
        if (!shaped) {
            return;
        }
        fit = std::move(*shaped);
    }
}

template <class T>
void window_search<T>::try_known_taps() {
    if (d_context.previous != nullptr) {
        equalized<T> fit =
            open_eye(d_input, d_input.with_taps_of(*d_context.previous), 0, 0, d_tools);
        if (looks_like_symbols(fit, 2)) {
            d_previous_evidence =
                try_decisions(d_input, find_carrier(d_input, std::move(fit), d_tools));
        }
    }
    if (!d_context.carrier_only && looks_like_symbols(d_plain, 1.3F)) {
        try_decisions(d_input, find_carrier(d_input, d_plain, d_tools));
    }
}

template <class T>
void window_search<T>::try_extremes(const window<T>& whole) {
    equalized<T> fit(whole, whole.centre_tap());
    d_tools.filter(whole, fit.model, fit.filtered.all());
    // This start is for clean signals, which show at once.
    if (candidate<T> turned = find_carrier(whole, std::move(fit), d_tools);
        turned.sums.evidence > -0.25F * float(whole.count())) {
        try_decisions(whole, std::move(turned));
    }
}

/// Goes on from first decisions for as long as their evidence keeps its promise. Returns what the
/// start showed before its taps were fitted.
template <class T>
float window_search<T>::try_decisions(const window<T>& input, candidate<T> fit) {
    candidate<T> turned = refine(input, std::move(fit), 0, 3, d_tools);
    if (evidence_for(input.setup(), turned) < promising_evidence) {
        return 0;
    }
    turned = refine(input, std::move(turned), 0, 6, d_tools);
    const float evidence = consider(input, turned);
    if (carries_data(turned)) {
        finish(input, std::move(turned));
    }
    return evidence;
}

template <class T>
void window_search<T>::try_blind(unsigned& attempts) {
    const int sps = d_input.setup().layout.sps;
    for (int start = 0; start < 2 && !satisfied(); ++start) {
        equalized<T> fit =
            open_eye(d_input, blind_start(d_input, start == 0 ? 0 : ++attempts),
                     std::max(d_input.count() / 64 + 5, 5 * sps) | 1, blind_steps, d_tools);
        if (looks_like_symbols(fit, 3.3F)) {
            d_opened = true;
            finish(d_input, find_carrier(d_input, std::move(fit), d_tools));
        }
    }
}

template <class T>
std::optional<hypothesis<T>> window_search<T>::result() {
    if (!d_best) {
        return std::nullopt;
    }
    auto& [fit, input, evidence] = *d_best;
    // Among many windows, one will look better than the model in use by luck.
    const float rival = d_context.evidence_to_beat;
    const float luck = 2.5F * std::sqrt(std::min(2 * rival, 1.0F) / float(input->count()));
    const bool beats_record =
        evidence > rival + std::min(least_lead_share * rival, sufficient_lead) + luck;
    // On the same symbols there is no such luck, so a small lead is enough.
    const bool beats_taps =
        d_previous_evidence > std::max(rival - 2 * luck, 0.0F) &&
        evidence > paired_lead * d_previous_evidence + follow_surprise / float(input->count());
    if (rival > 0 && !beats_record && !beats_taps) {
        return std::nullopt;
    }
    if (is_complex<T> &&
        evidence_for_carrier(input->setup(), fit) <
            chance_carrier_evidence(parameters_of(fit, d_symbols), follow_surprise / 2)) {
        return std::nullopt;
    }
    // Other symbols will show the noise that the fit has hidden.
    fit.model.noise *= 1 + float(parameters_of(fit, d_symbols)) / float(input->count());
    const bool may_continue =
        d_context.previous != nullptr && (d_context.continuing || d_context.carrier_only);
    const auto continued =
        may_continue ? align_with(*input, fit, *d_context.previous, d_tools) : std::nullopt;
    return hypothesis<T>{continued ? *continued
                                   : align_with_input(*input, fit, fit.free_taps, d_tools),
                         evidence,
                         parameters_of(fit, d_symbols),
                         input->first(),
                         input->first() + input->count(),
                         continued.has_value()};
}

template class window_search<float>;
template class window_search<cfloat>;

} // namespace gr::correntropy::dsp
