// SPDX-License-Identifier: GPL-3.0-or-later
#include "convert.h"
#include "module.h"

#include <gnuradio/correntropy/isi_channel.h>

namespace gr::correntropy::bindings {
namespace {

constexpr const char* isi_channel_doc = R"(An FIR channel: y = numpy.convolve(x, taps).

Args:
    taps: A list, or a name from channels.PRESETS.
    length_tag: The key of a tagged stream's packet lengths; "" for none.
)";

template <class T>
std::vector<T> taps_from(py::handle value) {
    // The presets are in Python, where the simulations use them too.
    const py::array taps =
        py::module_::import("gnuradio.correntropy.channels").attr("channel_taps")(value);
    if (std::is_same_v<T, float> && taps.dtype().kind() == 'c') {
        throw py::value_error("taps must be real on a float block; use the complex block");
    }
    return sample_vector<T>("taps", taps);
}

template <class T>
void bind_isi_channel(py::module_& module) {
    using Block = isi_channel<T>;
    py::class_<Block, block, basic_block, std::shared_ptr<Block>>(
        module, (std::string("isi_channel") + suffix<T>).c_str(), isi_channel_doc)
        .def(py::init([](py::handle taps, py::handle length_tag) {
                 return Block::make(taps_from<T>(taps), text("length_tag", length_tag));
             }),
             py::arg("taps") = "h1", py::arg("length_tag") = "packet_len")
        .def("process", &process_one_to_one<Block, T>, py::arg("x"),
             "Returns x through the channel, continuing from the last call.")
        .def(
            "flush",
            [](Block& block) {
                return filled<T>(block.delay(), [&](T* y) { return block.flush(y); });
            },
            "Ends the stream and returns the delay() outputs that process() has not yet given.")
        .def("taps", &taps_of<Block>, "The impulse response.")
        .def(
            "set_taps",
            [](Block& block, py::handle value) {
                const std::vector<T> taps = taps_from<T>(value);
                const py::gil_scoped_release release;
                block.set_taps(taps);
            },
            py::arg("taps"), "Changes the channel, to one of any length. delay() stays as it was.")
        .def("reset", &Block::reset, without_gil(),
             "Forgets past samples, and zeroes the count of erased ones.")
        .def("erased_samples", &Block::erased_samples, without_gil(),
             "How many input samples were NaN, infinite or absurdly large, and were taken as zero.")
        .def("delay", &Block::delay,
             "The index of the strongest of the first taps given. Tags move by this much.");
}

} // namespace

void bind_isi_channels(py::module_& module) {
    bind_isi_channel<float>(module);
    bind_isi_channel<gr_complex>(module);
}

} // namespace gr::correntropy::bindings
