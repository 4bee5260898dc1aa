// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/acquire/alignment.h"

#include "dsp/acquire/decision_fit.h"

namespace gr::correntropy::dsp {
namespace {

constexpr float least_likeness = 0.8F; // squared correlation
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
    setup.ops.phasors(float(fit.model.carrier.phase), float(fit.model.carrier.frequency), sent.all(), sent.size());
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
    const double unit = 2 * M_PI / setup.symbols.symmetry;
    const double wanted = std::arg(match * as_sample<T>(cfloat(std::polar(1.0, phase))));
    const double turn = unit * std::round(wanted / unit);
    // With the phase folded into the taps, they alone give the output if there is no offset.
    amplify<T>(setup.ops, model, as_sample<T>(cfloat(std::polar(1.0, turn - model.carrier.phase))));
    model.carrier.phase = 0;
    return model;
}

} // namespace

template <class T>
bool same_taps(const array_ops<T>& ops, const link_model<T>& a, const link_model<T>& b) {
    const int size = a.taps.size();
    return power(ops.dot(a.taps.all(), b.taps.all(), size)) >
           least_likeness * ops.energy(a.taps.all(), size) * ops.energy(b.taps.all(), size);
}

template <class T>
link_model<T> align_with_input(const window<T>& input, candidate<T> fit, int free_taps, fit_tools<T>& tools) {
    const tap_layout& layout = input.setup().layout;
    path<T> main = strongest_path(input, fit);
    if (const int shift = layout.column(main.offset) - layout.past + fit.model.slide; shift != 0) {
        link_model<T> shifted = fit.model;
        shifted.taps = layout.moved(fit.model.taps, shift);
        shifted.carrier.phase -= shifted.carrier.frequency * shift;
        fit = refine(input, evaluate(input, std::move(shifted), tools), free_taps, steps_after_shift, tools);
        main = strongest_path(input, fit);
    }
    return rotated(input.setup(), fit.model, main.gain, fit.model.carrier.phase);
}

template <class T>
link_model<T> align_with(const window<T>& input, link_model<T> model, const link_model<T>& other) {
    const T overlap = input.setup().ops.dot(other.taps.all(), model.taps.all(), model.taps.size());
    const symbol_index middle = input.first() + input.count() / 2;
    const double apart = model.carrier.phase_at(middle) - other.carrier.phase_at(middle);
    return rotated(input.setup(), std::move(model), overlap, apart);
}

#define CORRENTROPY_INSTANTIATE(T) \
    template bool same_taps(const array_ops<T>&, const link_model<T>&, const link_model<T>&); \
    template link_model<T> align_with_input(const window<T>&, candidate<T>, int, fit_tools<T>&); \
    template link_model<T> align_with(const window<T>&, link_model<T>, const link_model<T>&);
CORRENTROPY_INSTANTIATE(float)
CORRENTROPY_INSTANTIATE(cfloat)

} // namespace gr::correntropy::dsp
