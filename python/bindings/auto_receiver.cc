// SPDX-License-Identifier: GPL-3.0-or-later
#include "module.h"
#include "packets.h"

#include <gnuradio/correntropy/auto_receiver.h>

namespace gr::correntropy::bindings {
namespace {

constexpr const char* receiver_doc = R"(A whole receiver that needs no tuning.

Raw samples go in, and one soft symbol comes out for each that was sent. The _cc block takes IQ,
_fc a real signal on a carrier, and _ff real baseband.

Args:
    constellation: One of modulation_names(), a digital.constellation or the points.
    sample_rate: In any unit.
    symbol_rate: In the same unit, right to 0.5%. For MSK and GMSK, the bit rate.
    frequency: The carrier, to within half the symbol rate.
    rolloff: Of the root-raised-cosine pulse. MSK and GMSK have their own pulse.
    frame: A frame's symbols, with NaN for each unknown one. See make_frame().
    antennas: Inputs, up to 8, on one sample clock and oscillator.
    streams: 1, or 2 for two polarisations.
    remove_impulses: If false, nothing is blanked or rebuilt.
    length_tag: The key of a tagged stream's packet lengths; "" for none.
)";

template <class Block>
typename Block::sptr make_receiver(py::handle constellation, py::handle sample_rate,
                                   py::handle symbol_rate, py::handle frequency, py::handle rolloff,
                                   py::handle frame, py::handle antennas, py::handle streams,
                                   py::handle remove_impulses, py::handle length_tag) {
    const auto make = [&](const auto& modulation) {
        return Block::make(modulation, number("sample_rate", sample_rate),
                           number("symbol_rate", symbol_rate), number("frequency", frequency),
                           number("rolloff", rolloff), flag("remove_impulses", remove_impulses),
                           text("length_tag", length_tag),
                           sample_vector<gr_complex>("frame", frame), integer("antennas", antennas),
                           integer("streams", streams));
    };
    return py::isinstance<py::str>(constellation) ? make(constellation.cast<std::string>())
                                                  : make(labelled_points_of(constellation));
}

/// Samples by [antenna, sample] as one row after another.
py::object by_antenna(py::handle x, int antennas) {
    const py::array given = py::array::ensure(x);
    if (!given || antennas == 1) {
        return py::reinterpret_borrow<py::object>(x);
    }
    if (given.ndim() != 2 || given.shape(0) != antennas) {
        throw py::value_error("x must be [antenna, sample] with " + std::to_string(antennas) +
                              " rows, got the shape " + std::string(py::str(given.attr("shape"))));
    }
    return given.attr("ravel")();
}

/// The symbols alone, or a tuple that starts with them.
template <class Outputs, class Extras>
py::object results(Outputs made, bool with_reliability, Extras wanted, int bits_per_symbol) {
    py::list all;
    const auto add = [&](auto column, int width) {
        py::object items = adopted(std::move(made.*column));
        items = width > 0 ? items.attr("reshape")(-1, width) : items;
        for (Outputs& other : made.second) {
            const py::object more =
                adopted(std::move(other.*column)).attr("reshape")(items.attr("shape"));
            items = py::module_::import("numpy").attr("stack")(py::make_tuple(items, more));
        }
        all.append(items);
    };
    add(&Outputs::symbols, 0);
    if (with_reliability) {
        add(&Outputs::reliability, 0);
    }
    if (wanted.bits) {
        add(&Outputs::bits, bits_per_symbol);
    }
    if (wanted.unequalized) {
        add(&Outputs::unequalized, 0);
    }
    return all.size() > 1 ? py::object(py::tuple(all)) : py::object(all[0]);
}

template <class In, class Out>
void bind_receiver(py::module_& module, const char* name) {
    using Block = auto_receiver<In, Out>;
    py::class_<Block, block, basic_block, std::shared_ptr<Block>>(module, name, receiver_doc)
        .def(py::init(&make_receiver<Block>), py::arg("constellation"), py::arg("sample_rate"),
             py::arg("symbol_rate"), py::arg("frequency") = 0, py::arg("rolloff") = 0.35,
             py::arg("frame") = py::tuple(), py::arg("antennas") = 1, py::arg("streams") = 1,
             py::kw_only(), py::arg("remove_impulses") = true, py::arg("length_tag") = "packet_len")
        .def(
            "process",
            [](Block& block, py::handle x, bool reliability, bool bits, bool unequalized) {
                const int antennas = unlocked([&] { return block.antennas(); });
                const array<In> input = samples<In>("x", by_antenna(x, antennas));
                const typename Block::extras wanted{bits, unequalized};
                return results(
                    unlocked([&] {
                        return block.process(input.data(), input.size() / antennas, wanted);
                    }),
                    reliability, wanted, unlocked([&] { return block.bits_per_symbol(); }));
            },
            py::arg("x"), py::kw_only(), py::arg("reliability") = false, py::arg("bits") = false,
            py::arg("unequalized") = false,
            "Receives an array without a flowgraph, keeping state between calls. Returns the "
            "symbols that are ready, or a tuple of them and what is asked for, in this order. "
            "The soft bits are [symbol, bit], and unequalized is the matched filter's output at "
            "each symbol's instant. With several antennas x is [antenna, sample], and with two "
            "streams each output gains a first axis.")
        .def(
            "flush",
            [](Block& block, bool reliability, bool bits, bool unequalized) {
                const typename Block::extras wanted{bits, unequalized};
                return results(unlocked([&] { return block.flush(wanted); }), reliability, wanted,
                               unlocked([&] { return block.bits_per_symbol(); }));
            },
            py::kw_only(), py::arg("reliability") = false, py::arg("bits") = false,
            py::arg("unequalized") = false,
            "Ends the stream and returns the outputs that process() has not yet given.")
        .def("packets", &packets_of<Out, Block>, packets_doc)
        .def("reset", &Block::reset, without_gil(),
             "Forgets the stream and all that was learned. Settings stay.")
        .def("set_frequency", &Block::set_frequency, py::arg("frequency"), without_gil(),
             "Moves the nominal frequency. A locked signal stays so while it is within reach.")
        .def("frequency", &Block::frequency, without_gil(), "The nominal frequency.")
        .def("set_remove_impulses", &Block::set_remove_impulses,
             py::arg("remove_impulses").none(false), without_gil(),
             "Switches blanking and the repair of impulses on or off.")
        .def("remove_impulses", &Block::remove_impulses, without_gil(),
             "Whether impulses are removed.")
        .def("set_status_interval", &Block::set_status_interval, py::arg("items"),
             "Sets the output items between status messages; 0 turns them off.")
        .def("status_interval", &Block::status_interval,
             "The output items between status messages.")
        .def("latency", &Block::latency, without_gil(),
             "The most symbols by which the output lags the input while locked.")
        .def("longest_latency", &Block::longest_latency, without_gil(),
             "The most symbols by which it lags while searching.")
        .def("bits_per_symbol", &Block::bits_per_symbol, without_gil(),
             "Soft bits for each symbol.")
        .def("diagnosis", &Block::diagnosis, without_gil(),
             "The likely reason why there has been no lock; empty once there has been one.")
        .def("locked", &Block::locked, without_gil(), "Whether the last output was locked.")
        .def("first_lock", &Block::first_lock, without_gil(),
             "The output from which it was first locked, or None.")
        .def("locked_symbols", &Block::locked_symbols, without_gil(),
             "How many outputs were locked.")
        .def("restarts", &Block::restarts, without_gil(), "How often the lock was lost.")
        .def("erased_samples", &Block::erased_samples, without_gil(),
             "How many input samples were NaN, infinite or absurdly large.")
        .def("mer", &Block::mer, without_gil(),
             "The modulation error ratio in dB, with impulses left out.")
        .def("snr", &Block::snr, without_gil(),
             "The Es/N0 in dB that gives that MER on this channel.")
        .def("antennas", &Block::antennas, without_gil(), "How many inputs it has.")
        .def("input_snrs", &Block::input_snrs, without_gil(),
             "Each input's own Es/N0 in dB, with a jammer counted as noise.")
        .def("input_shares", &Block::input_shares, without_gil(),
             "Each input's share of the sum of those.")
        .def("carrier_frequency", &Block::carrier_frequency, without_gil(),
             "Where the carrier is, in the unit of the rates.")
        .def("clock_error", &Block::clock_error, without_gil(),
             "The true symbol rate over the nominal one, less 1.")
        .def("impulse_rate", &Block::impulse_rate, without_gil(),
             "The share of the symbols that sparks or bursts of noise hit.")
        .def(
            "channel",
            [](const Block& block) { return adopted(unlocked([&] { return block.channel(); })); },
            "The response from the symbols to the matched filter's output, at two taps a symbol.");
}

} // namespace

void bind_auto_receivers(py::module_& module) {
    bind_receiver<gr_complex, gr_complex>(module, "auto_receiver_cc");
    bind_receiver<float, gr_complex>(module, "auto_receiver_fc");
    bind_receiver<float, float>(module, "auto_receiver_ff");
    module.def("modulation_names", &modulation_names,
               "The names that auto_receiver's constellation argument accepts.");
    module.def(
        "modulation_points",
        [](const std::string& name) { return to_array(modulation_points(name)); }, py::arg("name"),
        "The points that auto_receiver puts out for one of modulation_names().");
}

} // namespace gr::correntropy::bindings
