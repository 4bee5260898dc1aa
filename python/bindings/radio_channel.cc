// SPDX-License-Identifier: GPL-3.0-or-later
#include "convert.h"
#include "module.h"

#include <gnuradio/correntropy/radio_channel.h>

namespace gr::correntropy::bindings {
namespace {

constexpr const char* channel_doc = R"(A simulated transmitter and channel, with no noise.

Symbols go in, and raw IQ samples come out.

Args:
    sample_rate: In any unit.
    symbol_rate: In the same unit, as are frequency and doppler_spread.
    frequency: The carrier.
    rolloff: Of the root-raised-cosine pulse, whose energy keeps the symbols' power.
    clock_error: The true symbol rate over the nominal one, less 1.
    sweep: The carrier's change in one unit of time, such as hertz a second.
    delays: Of each path, in symbols.
    gains: Of each path.
    doppler_spread: Above 0, each path has Rayleigh fading with a Gaussian spectrum, of which this
        is twice the deviation.
    keying: "plain", "oqpsk" or "pi4qpsk".
    seed: Of the fading.
    length_tag: The key of a tagged stream's packet lengths; "" for none.
)";

radio_channel_cc::sptr make_channel(py::handle sample_rate, py::handle symbol_rate,
                                    py::handle frequency, py::handle rolloff,
                                    py::handle clock_error, py::handle sweep, py::handle delays,
                                    py::handle gains, py::handle doppler_spread, py::handle keying,
                                    py::handle seed, py::handle length_tag) {
    return radio_channel_cc::make(
        {number("sample_rate", sample_rate), number("symbol_rate", symbol_rate),
         number("frequency", frequency), number("rolloff", rolloff),
         number("clock_error", clock_error), number("sweep", sweep),
         argument<std::vector<double>>("delays", "a list of numbers", delays),
         sample_vector<gr_complex>("gains", gains), number("doppler_spread", doppler_spread),
         text("keying", keying), argument<std::uint64_t>("seed", "an integer", seed)},
        text("length_tag", length_tag));
}

} // namespace

void bind_radio_channel(py::module_& module) {
    using Block = radio_channel_cc;
    py::class_<Block, block, basic_block, Block::sptr>(module, "radio_channel_cc", channel_doc)
        .def(py::init(&make_channel), py::arg("sample_rate"), py::arg("symbol_rate"),
             py::arg("frequency") = 0, py::arg("rolloff") = 0.35, py::arg("clock_error") = 0,
             py::arg("sweep") = 0, py::arg("delays") = py::make_tuple(0),
             py::arg("gains") = py::make_tuple(1), py::arg("doppler_spread") = 0,
             py::arg("keying") = "plain", py::arg("seed") = 0, py::arg("length_tag") = "packet_len")
        .def(
            "process",
            [](Block& block, py::handle x) {
                const array<gr_complex> input = samples<gr_complex>("x", x);
                return adopted(unlocked([&] { return block.process(input.data(), input.size()); }));
            },
            py::arg("x"),
            "Sends symbols without a flowgraph, and returns the samples that are ready.")
        .def(
            "flush", [](Block& block) { return adopted(unlocked([&] { return block.flush(); })); },
            "Ends the stream and returns the samples that process() has not yet given.")
        .def("reset", &Block::reset, without_gil(),
             "Starts again from the first sample, with the same fading.")
        .def("set_frequency", &Block::set_frequency, py::arg("frequency"), without_gil(),
             "Moves the carrier, with no jump in its phase.")
        .def("set_clock_error", &Block::set_clock_error, py::arg("clock_error"), without_gil(),
             "Changes the true symbol rate.")
        .def("set_doppler_spread", &Block::set_doppler_spread, py::arg("doppler_spread"),
             without_gil(), "Changes how fast the paths fade.")
        .def("erased_samples", &Block::erased_samples, without_gil(),
             "How many symbols were NaN, infinite or absurdly large.");
}

} // namespace gr::correntropy::bindings
