// SPDX-License-Identifier: GPL-3.0-or-later
#include "adaptive_block.h"
#include "module.h"
#include "packets.h"
#include "soft_outputs.h"

#include <gnuradio/correntropy/auto_equalizer.h>
#include <gnuradio/correntropy/impulse_blanker.h>

namespace gr::correntropy::bindings {
namespace {

constexpr const char* auto_equalizer_doc = R"(An equalizer that needs no tuning.

It finds gain, DC, carrier and taps blind, tracks them, and removes impulses. The optional second
output is each symbol's reliability, from 0 (erase it) to 1, and the third its soft bits.

Args:
    constellation: A name such as "16qam", a digital.constellation or the points.
    num_taps: One a sample.
    sps: Input samples a symbol.
    remove_impulses: If false, the output is the linear filter's, also on a deep null.
    training: Known symbols.
    training_tag: Marks the sample where the first training symbol's main path arrives.
    adapt_after_training: If false, the taps move only during training.
    length_tag: The key of a tagged stream's packet lengths; "" for none.
    frame: A frame's symbols, with NaN for each unknown one. See make_frame().
)";

template <class T>
typename auto_equalizer<T>::sptr
make_auto_equalizer(py::handle constellation, py::handle num_taps, py::handle sps,
                    py::handle remove_impulses, py::handle training, py::handle training_tag,
                    py::handle adapt_after_training, py::handle length_tag, py::handle frame) {
    return auto_equalizer<T>::make(
        labelled_points_of(constellation), integer("num_taps", num_taps), integer("sps", sps),
        flag("remove_impulses", remove_impulses), sample_vector<T>("training", training),
        text("training_tag", training_tag), flag("adapt_after_training", adapt_after_training),
        text("length_tag", length_tag), sample_vector<gr_complex>("frame", frame));
}

template <class T>
py::object equalize_softly(auto_equalizer<T>& block, py::handle x, py::handle training_starts,
                           bool with_reliability, bool with_bits) {
    soft_outputs soft(with_reliability, with_bits ? block.bits_per_symbol() : 0);
    return soft.after(process_decimating<T>(
        block.decimation(), x, training_starts, [&](py::ssize_t room) { soft.make_room(room); },
        [&](const T* input, std::size_t count, T* y, const auto& starts) {
            return block.process(input, count, y, soft.reliability(), starts, soft.bits());
        }));
}

template <class T>
py::object flush(auto_equalizer<T>& block, bool with_reliability, bool with_bits) {
    soft_outputs soft(with_reliability, with_bits ? block.bits_per_symbol() : 0);
    soft.make_room(block.delay() + 1);
    return soft.after(filled<T>(
        block.delay() + 1, [&](T* y) { return block.flush(y, soft.reliability(), soft.bits()); }));
}

template <class T>
void bind_auto_equalizer(py::module_& module) {
    using Block = auto_equalizer<T>;
    py::class_<Block, block, basic_block, std::shared_ptr<Block>> cls(
        module, (std::string("auto_equalizer") + suffix<T>).c_str(), auto_equalizer_doc);
    cls.def(py::init(&make_auto_equalizer<T>), py::arg("constellation"), py::arg("num_taps") = 21,
            py::arg("sps") = 1, py::arg("remove_impulses") = true,
            py::arg("training") = py::tuple(), py::arg("training_tag") = "",
            py::arg("adapt_after_training") = true, py::arg("length_tag") = "packet_len",
            py::arg("frame") = py::tuple())
        .def("packets", &packets_of<T, Block>, packets_doc)
        .def("decimation", &Block::decimation, "Input samples a symbol.")
        .def("process", &equalize_softly<T>, py::arg("x"), py::arg("training_starts") = py::tuple(),
             py::arg("reliability") = false, py::arg("bits") = false,
             "Equalizes an array without a flowgraph, keeping state between calls. "
             "training_starts are the indices into x that a training tag would mark. "
             "Returns y, or a tuple of y and what is asked for: reliability, then soft bits as "
             "[symbol, bit].")
        .def("flush", &flush<T>, py::arg("reliability") = false, py::arg("bits") = false,
             "Ends the stream and returns the outputs that process() has not yet given. The taps "
             "stay.")
        .def("set_remove_impulses", &Block::set_remove_impulses,
             py::arg("remove_impulses").none(false), without_gil(),
             "Switches between the repaired and the linear output.")
        .def("remove_impulses", &Block::remove_impulses, without_gil(),
             "Whether the output has its impulses removed.")
        .def("frequency_offset", &Block::frequency_offset, without_gil(),
             "The carrier's offset in cycles a symbol.")
        .def(
            "channel",
            [](const Block& block) { return adopted(unlocked([&] { return block.channel(); })); },
            "The response from the symbols to the input, with the main path in the middle.")
        .def("impulse_rate", &Block::impulse_rate, without_gil(),
             "The share of input samples that impulses hit.")
        .def("bits_per_symbol", &Block::bits_per_symbol, without_gil(),
             "Soft bits for each symbol.")
        .def("diagnosis", &Block::diagnosis, without_gil(),
             "The likely reason why there has been no lock; empty once there has been one.")
        .def("first_lock", &Block::first_lock, without_gil(),
             "The input symbol from which the output was first locked, or None.");
    def_controls(cls);
}

constexpr const char* blanker_doc = R"(Subtracts sparks by their shape, and fills in impulses.

It works at any scale and passes other samples unchanged. Put it ahead of the matched filter.

Args:
    threshold: How many times the usual deviation a sample must stand out by. None gives 5 for
        real samples and 3.8 for complex ones.
    length_tag: The key of a tagged stream's packet lengths; "" for none.
)";

std::optional<double> threshold_from(py::handle value) {
    if (value.is_none()) {
        return std::nullopt;
    }
    return argument<double>("threshold", "a number or None", value);
}

template <class T>
void bind_blanker(py::module_& module) {
    using Block = impulse_blanker<T>;
    py::class_<Block, block, basic_block, std::shared_ptr<Block>>(
        module, (std::string("impulse_blanker") + suffix<T>).c_str(), blanker_doc)
        .def(py::init([](py::handle threshold, py::handle length_tag) {
                 return Block::make(threshold_from(threshold), text("length_tag", length_tag));
             }),
             py::arg("threshold") = py::none(), py::arg("length_tag") = "packet_len")
        .def(
            "flush",
            [](Block& block) {
                return filled<T>(block.delay(), [&](T* y) { return block.flush(y); });
            },
            "Ends the stream and returns the samples that process() has not yet given.")
        .def("process", &process_one_to_one<Block, T>, py::arg("x"),
             "Blanks an array without a flowgraph, keeping state between calls.")
        .def(
            "set_threshold",
            [](Block& block, py::handle value) {
                const std::optional<double> threshold = threshold_from(value);
                const py::gil_scoped_release release;
                block.set_threshold(threshold);
            },
            py::arg("threshold"), "Sets the threshold; None gives the default.")
        .def("threshold", &Block::threshold, without_gil(), "The threshold in use.")
        .def("reset", &Block::reset, without_gil(), "Forgets the stream so far.")
        .def("delay", &Block::delay, "The fixed latency in samples.")
        .def("blanked_samples", &Block::blanked_samples, without_gil(),
             "How many samples were replaced, erased ones included.")
        .def("erased_samples", &Block::erased_samples, without_gil(),
             "How many input samples were NaN, infinite or absurdly large.");
}

} // namespace

void bind_auto_blocks(py::module_& module) {
    bind_auto_equalizer<float>(module);
    bind_auto_equalizer<gr_complex>(module);
    bind_blanker<float>(module);
    bind_blanker<gr_complex>(module);
}

} // namespace gr::correntropy::bindings
