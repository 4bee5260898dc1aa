// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/acquire/sequence_fit.h"

#include "dsp/acquire/blind_fit.h"
#include "dsp/acquire/channel_guess.h"
#include "dsp/acquire/decision_fit.h"
#include "dsp/track/sequence_tracker.h"

namespace gr::correntropy::dsp {
namespace {

// With less to gain from feedback, a linear equalizer locks if anything does, and is a better
// start.
constexpr float least_blind_gain = 1.3F;
constexpr int blind_starts = 3;
constexpr int modulus_steps = 30;
constexpr int blind_columns = 15;
constexpr float clear_sigmas = 3.3F;
// Noise shows a stronger line than this, somewhere in the range, about once in 20 tries.
constexpr float least_line = 8.5F;
constexpr int shortest_sequence_window = 768;
constexpr int trial_symbols = 1536;

// A model must beat what a wrong signal could show by this much, for each complex symbol.
constexpr float least_lead = 0.15F;
// A start is given up after so many passes, or once a pass leaves more than this share of the
// error. One that has shown enough must do so again.
constexpr int most_passes = 10;
constexpr float stalled_share = 0.95F;
// A smaller constellation can pass for this one: on some of the points, or with a part of the
// channel mixing its symbols. So decisions may lack no more entropy than this, and be no more alike
// than this.
constexpr float most_unevenness = 0.2F;
constexpr float most_likeness = 0.2F;
// The work of one symbol of a pass.
constexpr int search_work = 120;

/// A model after a pass over the window.
template <class T>
struct tracked {
    link_model<T> model; // with the carrier of the window's start
    carrier last;        // and that of its end
    float evidence = -1; // for each symbol
    bool like_data = false;
    buffer<T> outputs{0}; // of the tracker, with the carrier on
};

template <class T>
bool like_data(const link_setup<T>& setup, buffer<T> decisions) {
    const constellation<T>& points = setup.symbols.points;
    const auto count = float(decisions.size());
    std::vector<float> shares(points.points().size());
    for (int k = 0; k < decisions.size(); ++k) {
        shares[points.index_of(decisions[k])] += 1 / count;
    }
    // Chance alone gives about the first term.
    float unevenness = -float(shares.size()) / (2 * count);
    for (const float share : shares) {
        unevenness += share * std::log(share * float(shares.size()) + 1e-9F);
    }
    // A spinning one shows in a power of the decisions.
    for (int order = 1; order == 1 || order < std::min(setup.symbols.symmetry, 8); order *= 2) {
        if (repeats<T>(setup.ops, decisions.all(), channel_model<T>::length, most_likeness)) {
            return false;
        }
        setup.ops.multiply(decisions.all(), decisions.all(), decisions.all(), decisions.size());
    }
    return unevenness < most_unevenness;
}

template <class T>
class sequence_fitter {
public:
    sequence_fitter(const sample_store<T>& store, const window<T>& input,
                    const search_context<T>& context, fit_tools<T>& tools)
        : d_store(store), d_input(input), d_setup(input.setup()), d_context(context),
          d_tools(tools), d_spectrum(input) {}

    bool worth_trying() const {
        const float seen = d_spectrum.feedback_gain();
        if (!d_context.locked) {
            return seen > least_blind_gain && !d_spectrum.has_empty_band();
        }
        // Impulses, and the spectrum's own blur, fill in part of a deep null.
        const float gain = seen * std::max(seen / least_blind_gain, 1.0F);
        const float noise = d_context.previous->noise;
        return sequences_pay(d_setup.symbols, noise, 1 / (gain * (1 + 1 / noise) - 1), false);
    }

    std::optional<tracked<T>> from_previous() {
        const link_model<T>& previous = *d_context.previous;
        return from(open_eye(d_input, d_input.with_taps_of(previous), 0, 0, d_tools),
                    previous.sequence.get(), previous.scale);
    }

    std::optional<tracked<T>> from_blind(unsigned attempt) {
        const int taps = std::min(blind_columns, d_input.count() / 128 + 5) * d_setup.layout.rows;
        return from(
            open_eye(d_input, blind_start(d_input, attempt), taps | 1, modulus_steps, d_tools));
    }

    std::optional<hypothesis<T>> result(tracked<T> best) const;

private:
    std::optional<tracked<T>> from(equalized<T> fit, const sequence_plan<T>* known = nullptr,
                                   float known_scale = 1);
    tracked<T> pass(sequence_tracker<T>& tracker, link_model<T> model, int symbols);
    bool find_line_on_ring(link_model<T>& model);

    const sample_store<T>& d_store;
    const window<T>& d_input;
    const link_setup<T>& d_setup;
    const search_context<T>& d_context;
    fit_tools<T>& d_tools;
    input_spectrum d_spectrum;
    std::optional<sequence_tracker<T>> d_tracker;
};

template <class T>
tracked<T> sequence_fitter<T>::pass(sequence_tracker<T>& tracker, link_model<T> model,
                                    int symbols) {
    constexpr int carrier_blocks = 1; // that it takes to settle
    const int blocks = (symbols - sequence_detector<T>::future) / block_symbols + 1;
    buffer<T> outputs(blocks * block_symbols);
    buffer<T> decisions(outputs.size());
    carrier early;
    float evidence = 0;
    tracker.start(model, d_input.first());
    for (int n = 0; n < blocks; ++n) {
        const block_report block = tracker.step(d_store, d_input.first() + n * block_symbols,
                                                {-no_limit, true, true}, model);
        evidence += n >= blocks / 2 && block.holds == content::data ? block.evidence : 0;
        early = n < carrier_blocks ? model.carrier : early;
        for (int k = 0; k < block_symbols; ++k) {
            decisions.set(n * block_symbols + k, tracker.detector().found()[k].point);
            outputs.set(n * block_symbols + k,
                        tracker.detector().outputs()[k] * conjugate(tracker.turn()[k]));
        }
    }
    d_tools.spent += work(search_work) * outputs.size();
    const carrier last = model.carrier;
    model.carrier = {early.epoch, early.phase, last.frequency};
    const int judged = (blocks - blocks / 2) * block_symbols;
    return {std::move(model), last, evidence / float(judged),
            like_data(d_setup, std::move(decisions)), std::move(outputs)};
}

/// Points with others half way between them are nearly a ring, and fit at any phase. Detecting
/// those takes most of the interference out.
template <class T>
bool sequence_fitter<T>::find_line_on_ring(link_model<T>& model) {
    constexpr int ring_passes = 2;
    std::vector<cfloat> points;
    for (const T point : d_setup.symbols.points.points()) {
        points.insert(points.end(), {point, point * d_setup.symbols.half_turn()});
    }
    if (points.size() > constellation<T>::max_points) {
        return false;
    }
    const link_setup<T> ring(constellation<T>(points), d_setup.layout);
    sequence_tracker<T> tracker(ring, true);
    tracked<T> now{model, {}};
    for (int n = 0; n < ring_passes; ++n) {
        now = pass(tracker, std::move(now.model), std::min(d_input.count(), trial_symbols));
    }
    model = now.model;
    equalized<T> opened(d_input, d_input.centre_tap());
    opened.filtered.all().copy_from(now.outputs.all(), now.outputs.size());
    const candidate<T> turned = find_carrier(d_input, std::move(opened), d_tools);
    model.carrier = turned.model.carrier;
    return turned.line_strength > least_line;
}

template <class T>
std::optional<tracked<T>> sequence_fitter<T>::from(equalized<T> fit, const sequence_plan<T>* known,
                                                   float known_scale) {
    if (!d_tools.kurtosis().below_noise(fit.kurtosis, d_input.count(), clear_sigmas)) {
        return std::nullopt;
    }
    const candidate<T> turned = find_carrier(d_input, fit, d_tools);
    const bool has_line = turned.line_strength > least_line;
    // A grid's corners give a line that shows through any noise that the search could bear.
    if (!has_line && d_setup.symbols.points.as_grid()) {
        return std::nullopt;
    }
    tracked<T> now{turned.model, {}};
    const channel_model<T> channel =
        known != nullptr ? known->channel.seen_as(0, 1, now.model.scale / known_scale)
                         : guess_channel<T>(d_input, d_spectrum, fit.filtered.all());
    if (!plan_sequences(d_setup, channel, now.model) ||
        (!has_line && !find_line_on_ring(now.model))) {
        return std::nullopt;
    }
    const float needed = rival_evidence(d_setup.symbols) + least_lead * half_dimensions<T>;
    sequence_tracker<T>& tracker = d_tracker ? *d_tracker : d_tracker.emplace(d_setup, true);
    float least_error = no_limit;
    for (int passes = 1;; ++passes) {
        const float before = now.evidence;
        // A start needs the whole window only once it has shown enough.
        now = pass(tracker, std::move(now.model),
                   before > needed ? d_input.count() : std::min(d_input.count(), trial_symbols));
        const float error = now.model.sequence->feedback_noise();
        const bool over =
            passes == most_passes ||
            (now.evidence > needed ? before > needed : error > stalled_share * least_error);
        if (over) {
            return now.evidence > needed && now.like_data ? std::optional(std::move(now))
                                                          : std::nullopt;
        }
        least_error = std::min(least_error, error);
    }
}

/// With the delay and rotation of the model before it, or else those of the input's strongest path.
template <class T>
std::optional<hypothesis<T>> sequence_fitter<T>::result(tracked<T> best) const {
    constexpr float tie_margin = 1.1F;
    constexpr float least_likeness = 0.3F;
    link_model<T>& model = best.model;
    const channel_model<T> channel = model.sequence->channel;
    const auto strongest = [&](const link_model<T>& through) {
        std::pair<int, T> found{0, 0};
        for (int delay = -channel.reach; delay <= channel.reach; ++delay) {
            const T gain = response_through(d_setup.layout, through, channel, delay);
            found = power(gain) > tie_margin * power(found.second) ? std::pair(delay, gain) : found;
        }
        return found;
    };
    auto [delay, gain] = strongest(d_input.centre_tap());
    double phase = model.carrier.phase_at(d_input.first());
    bool continues = false;
    if (d_context.previous != nullptr && (d_context.continuing || d_context.locked)) {
        const link_model<T>& previous = *d_context.previous;
        const auto [its_delay, its_gain] = strongest(d_input.adopt(previous));
        continues = power(its_gain) > least_likeness && power(its_gain) < 1 / least_likeness;
        if (continues) {
            const symbol_index when = std::max(previous.carrier.epoch, d_input.first());
            const carrier& own =
                when > d_input.first() + d_input.count() / 2 ? best.last : model.carrier;
            delay = its_delay;
            gain = its_gain;
            phase = own.phase_at(when) - previous.carrier.phase_at(when);
        }
    }
    phase -= model.carrier.frequency * delay;
    const T turn = d_setup.symbols.nearest_turn(std::arg(gain) + phase);
    // With the phase folded into the channel, the taps alone give the output if there is no offset.
    const double folded = model.carrier.phase_at(d_input.first() - delay);
    model.carrier = {d_input.first(), 0, model.carrier.frequency};
    const T fold = as_sample<T>(cfloat(std::polar(1.0, folded)));
    if (!plan_sequences(d_setup, channel.seen_as(delay, fold * conjugate(turn)), model)) {
        return std::nullopt;
    }
    if (!sequences_pay(d_setup.symbols, model.noise, model.sequence->feedback_noise(), false)) {
        if (d_context.locked) {
            return std::nullopt;
        }
        model.sequence.reset();
    }
    const auto [earliest, latest] = channel.extent();
    const int parameters = dimensions<T> * channel.rows * (latest - earliest + 1);
    return hypothesis<T>{std::move(model),
                         best.evidence,
                         parameters,
                         d_input.first(),
                         d_input.first() + d_input.count(),
                         continues};
}

} // namespace

template <class T>
std::optional<hypothesis<T>> fit_sequences(const sample_store<T>& input, symbol_index first,
                                           int count, const search_context<T>& context,
                                           unsigned& attempts, fit_tools<T>& tools) {
    const std::optional<window<T>> stretch = tools.take(input, first, count);
    if (!stretch) {
        return std::nullopt;
    }
    sequence_fitter<T> fitter(input, *stretch, context, tools);
    tools.charge(count, 4 * stretch->setup().layout.rows);
    if (!fitter.worth_trying()) {
        return std::nullopt;
    }
    auto found = context.previous != nullptr ? fitter.from_previous() : std::nullopt;
    for (int start = 0; start < blind_starts && !found; ++start) {
        found = fitter.from_blind(start == 0 ? 0 : ++attempts);
    }
    if (!found || found->evidence < context.evidence_to_beat) {
        return std::nullopt;
    }
    return fitter.result(std::move(*found));
}

template <class T>
std::optional<hypothesis<T>> fit_sequences(const link_setup<T>& setup, const T* samples,
                                           int symbols) {
    const int count = std::min(symbols - setup.layout.lead(), longest_sequence_window);
    if (count < shortest_sequence_window) {
        return std::nullopt;
    }
    sample_store<T> input(setup.ops, setup.layout.rows, 2 * longest_sequence_window);
    input.append(samples, count + setup.layout.lead());
    fit_tools<T> tools(setup);
    unsigned attempts = 0;
    return fit_sequences<T>(input, 0, count, {0, nullptr, false, 0, false, false}, attempts, tools);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define CORRENTROPY_INSTANTIATE(T)                                                                 \
    template std::optional<hypothesis<T>> fit_sequences(const sample_store<T>&, symbol_index, int, \
                                                        const search_context<T>&, unsigned&,       \
                                                        fit_tools<T>&);                            \
    template std::optional<hypothesis<T>> fit_sequences(const link_setup<T>&, const T*, int);
// NOLINTEND(bugprone-macro-parentheses)
CORRENTROPY_INSTANTIATE(float)
CORRENTROPY_INSTANTIATE(cfloat)
#undef CORRENTROPY_INSTANTIATE

} // namespace gr::correntropy::dsp
