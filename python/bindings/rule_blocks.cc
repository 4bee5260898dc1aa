// SPDX-License-Identifier: GPL-3.0-or-later
#include "module.h"
#include "rule_block.h"

#include <gnuradio/correntropy/equalizer.h>

namespace gr::correntropy::bindings {
namespace {

constexpr const char* equalizer_doc = R"(Runs one rule as written, from a unit centre tap.

Args:
    constellation: A name such as "16qam", a digital.constellation or the points.
    rule: A blind rule, or a supervised one to be trained or decision-directed.
    num_taps: Forward taps, one a sample.
    sps: Input samples a symbol.
    update_every: The taps are held for this many symbols, which is faster.
    feedback_taps: Taps on past decisions.
    training: Known symbols.
    training_tag: Marks the sample where the first training symbol's main path arrives.
    adapt_after_training: If false, the taps move only during training.
    length_tag: The key of a tagged stream's packet lengths; "" for none.
)";

template <class T>
typename equalizer<T>::sptr
make_equalizer(py::handle constellation, py::handle chosen, py::handle num_taps, py::handle sps,
               py::handle update_every, py::handle feedback_taps, py::handle training,
               py::handle training_tag, py::handle adapt_after_training, py::handle length_tag) {
    return equalizer<T>::make(
        points_of(constellation), rule_from(chosen), integer("num_taps", num_taps),
        integer("sps", sps), integer("update_every", update_every),
        integer("feedback_taps", feedback_taps), sample_vector<T>("training", training),
        text("training_tag", training_tag), flag("adapt_after_training", adapt_after_training),
        text("length_tag", length_tag));
}

template <class T>
array<T> equalize(equalizer<T>& block, py::handle x, py::handle training_starts) {
    return process_decimating<T>(
        block.decimation(), x, training_starts, [](py::ssize_t /*room*/) {},
        [&](const auto&... arguments) { return block.process(arguments...); });
}

template <class T>
void bind_equalizer(py::module_& module) {
    using Block = equalizer<T>;
    py::class_<Block, block, basic_block, std::shared_ptr<Block>> cls(
        module, (std::string("equalizer") + suffix<T>).c_str(), equalizer_doc);
    cls.def(py::init(&make_equalizer<T>), py::arg("constellation"), py::arg("rule") = scip(),
            py::arg("num_taps") = 11, py::arg("sps") = 1, py::arg("update_every") = 1,
            py::arg("feedback_taps") = 0, py::arg("training") = py::tuple(),
            py::arg("training_tag") = "", py::arg("adapt_after_training") = true,
            py::arg("length_tag") = "packet_len")
        .def("decimation", &Block::decimation, "Input samples a symbol.")
        .def("process", &equalize<T>, py::arg("x"), py::arg("training_starts") = py::tuple(),
             "Equalizes an array without a flowgraph, keeping state between calls. "
             "training_starts are the indices into x that a training tag would mark.")
        .def(
            "flush",
            [](Block& block) {
                return filled<T>(block.delay() + 1, [&](T* y) { return block.flush(y); });
            },
            "Ends the stream and returns the symbols that process() has not yet given. The taps "
            "stay.")
        .def(
            "feedback",
            [](const Block& block) {
                std::vector<T> taps;
                {
                    const py::gil_scoped_release release;
                    taps = block.feedback();
                }
                return to_array(taps);
            },
            "The feedback taps. Tap j multiplies the decision of j + 1 symbols ago, and is added "
            "to the output.")
        .def(
            "set_feedback",
            [](Block& block, py::handle taps) {
                const std::vector<T> values = sample_vector<T>("taps", taps);
                const py::gil_scoped_release release;
                block.set_feedback(values);
            },
            py::arg("taps"), "Replaces the feedback taps; the count must stay the same.");
    def_rule_controls(cls);
}

} // namespace

void bind_rule_blocks(py::module_& module) {
    bind_equalizer<float>(module);
    bind_equalizer<gr_complex>(module);
}

} // namespace gr::correntropy::bindings
