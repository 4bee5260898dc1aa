// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/acquire/alignment.h"

#include "dsp/acquire/decision_fit.h"

namespace gr::correntropy::dsp {
namespace {

constexpr float least_likeness = 0.5F; // squared correlation of outputs
// Near ties go to the present alignment, and so does the earlier of two equal samples.
constexpr float tie_margin = 1.1F;
constexpr int steps_after_shift = 8;

template <class T>
struct path {
    int offset; // in samples
    T gain;
};

/// Where the input best matches the fit's symbols.
template <class T>
path<T> strongest_path(const window<T>& input, const candidate<T>& fit) {
    const link_setup<T>& setup = input.setup();
    const tap_layout& layout = setup.layout;
    buffer<T> sent(input.count());
    setup.ops.phasors(float(fit.model.carrier.phase), float(fit.model.carrier.frequency),
                      sent.all(), sent.size());
    setup.ops.multiply(sent.all(), fit.symbols.all(), sent.all(), sent.size());
    const buffer<T> channel = input.correlate(fit.model, sent.all()); // conjugated
    int strongest = 0;
    float greatest = 0;
    for (int offset = layout.earliest; offset <= layout.latest; ++offset) {
        const bool present = layout.column(offset) == layout.past - fit.model.slide;
        const float strength = (present ? tie_margin : 1) * power(channel[layout.slot(offset)]);
        if (strength > greatest) {
            greatest = strength;
            strongest = offset;
        }
    }
    return {strongest, conjugate(channel[layout.slot(strongest)])};
}

/// Turns the output by the symmetric rotation nearest to that of `match` with the model's phase.
template <class T>
link_model<T> rotated(const link_setup<T>& setup, link_model<T> model, T match, double phase) {
    const T turn =
        setup.symbols.nearest_turn(std::arg(match * as_sample<T>(cfloat(std::polar(1.0, phase)))));
    // With the phase folded into the taps, they alone give the output if there is no offset.
    amplify<T>(setup.ops, model,
               turn * as_sample<T>(cfloat(std::polar(1.0, -model.carrier.phase))));
    model.carrier.phase = 0;
    return model;
}

} // namespace

template <class T>
link_model<T> align_with_input(const window<T>& input, candidate<T> fit, int free_taps,
                               fit_tools<T>& tools) {
    const tap_layout& layout = input.setup().layout;
    path<T> main = strongest_path(input, fit);
    if (const int shift = layout.column(main.offset) - layout.past + fit.model.slide; shift != 0) {
        link_model<T> shifted = fit.model;
        shifted.taps = layout.moved(fit.model.taps, shift);
        shifted.carrier.phase -= shifted.carrier.frequency * shift;
        fit = refine(input, evaluate(input, std::move(shifted), tools), free_taps,
                     steps_after_shift, tools);
        main = strongest_path(input, fit);
    }
    return rotated(input.setup(), fit.model, main.gain, fit.model.carrier.phase);
}

template <class T>
std::optional<link_model<T>> align_with(const window<T>& input, const candidate<T>& fit,
                                        const link_model<T>& other, fit_tools<T>& tools) {
    const array_ops<T>& ops = input.setup().ops;
    const int count = input.count();
    buffer<T> theirs(count);
    tools.filter(input, input.with_taps_of(other), theirs.all());
    const T overlap = ops.dot(theirs.all(), fit.filtered.all(), count);
    if (!(power(overlap) > least_likeness * ops.energy(theirs.all(), count) *
                               ops.energy(fit.filtered.all(), count))) {
        return std::nullopt;
    }
    // The other carrier is best known where it was last followed.
    const symbol_index when =
        std::clamp(other.carrier.epoch, input.first(), input.first() + count / 2);
    return rotated(input.setup(), fit.model, overlap,
                   fit.model.carrier.phase_at(when) - other.carrier.phase_at(when));
}

template <class T>
link_model<T> align_with_known(const window<T>& input, const link_model<T>& model, const T* known,
                               fit_tools<T>& tools) {
    const link_setup<T>& setup = input.setup();
    const int count = input.count();
    const candidate<T> fit = evaluate(input, input.adopt(model), tools);
    buffer<T> sent(count);
    setup.ops.split(known, count, sent.all());
    const T turn =
        setup.symbols.nearest_turn(std::arg(setup.ops.dot(sent.all(), fit.outputs.all(), count)));
    std::vector<float> errors(count);
    for (int k = 0; k < count; ++k) {
        errors[k] = power(sent[k] - turn * fit.outputs[k]);
    }
    // The median leaves impulses out. For Gaussian errors it is this share of their power.
    constexpr float median_share = is_complex<T> ? 0.693F : 0.455F;
    std::nth_element(errors.begin(), errors.begin() + count / 2, errors.end());
    link_model<T> turned = model;
    amplify(setup.ops, turned, turn);
    turned.noise = errors[count / 2] / median_share;
    return turned;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define CORRENTROPY_INSTANTIATE(T)                                                                 \
    template link_model<T> align_with_input(const window<T>&, candidate<T>, int, fit_tools<T>&);   \
    template std::optional<link_model<T>> align_with(const window<T>&, const candidate<T>&,        \
                                                     const link_model<T>&, fit_tools<T>&);         \
    template link_model<T> align_with_known(const window<T>&, const link_model<T>&, const T*,      \
                                            fit_tools<T>&);
// NOLINTEND(bugprone-macro-parentheses)
CORRENTROPY_INSTANTIATE(float)
CORRENTROPY_INSTANTIATE(cfloat)
#undef CORRENTROPY_INSTANTIATE

} // namespace gr::correntropy::dsp
