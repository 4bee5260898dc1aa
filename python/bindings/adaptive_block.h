// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "convert.h"

#include <cstdint>

namespace gr::correntropy::bindings {

/// Binds the controls of adaptive_block on a block's class.
template <class Class>
void def_controls(Class& cls) {
    using Block = typename Class::type;
    using T = typename Block::sample_type;
    cls.def("taps", &taps_of<Block>,
            "The taps in impulse-response order: y = numpy.convolve(x, taps).")
        .def(
            "set_taps",
            [](Block& block, py::handle taps) {
                const std::vector<T> values = sample_vector<T>("taps", taps);
                const py::gil_scoped_release release;
                block.set_taps(values);
            },
            py::arg("taps"), "Replaces the taps; the count must stay the same.")
        .def(
            "freeze", [](Block& block, bool frozen) { block.freeze(frozen); },
            py::arg("frozen").none(false) = true, without_gil(), "Stops or resumes adapting.")
        .def(
            "frozen", [](const Block& block) { return block.frozen(); }, without_gil(),
            "Whether adapting is stopped.")
        .def(
            "reset", [](Block& block) { block.reset(); }, without_gil(),
            "Forgets all that was learned. Settings stay.")
        .def(
            "delay", [](const Block& block) { return block.delay(); },
            "The fixed latency in output items.")
        .def(
            "mer", [](const Block& block) { return block.mer(); }, without_gil(),
            "The modulation error ratio in dB, with impulses left out.")
        .def(
            "locked", [](const Block& block) { return block.locked(); }, without_gil(),
            "Whether the taps have converged on a signal.")
        .def(
            "erased_samples", [](const Block& block) { return block.erased_samples(); },
            without_gil(), "How many input samples were NaN, infinite or absurdly large.")
        .def(
            "restarts", [](const Block& block) { return block.restarts(); }, without_gil(),
            "How many times the block had to start adapting afresh.")
        .def(
            "set_status_interval",
            [](Block& block, std::int64_t items) { block.set_status_interval(items); },
            py::arg("items"), without_gil(),
            "Sets the output items between status messages; 0 turns them off.")
        .def(
            "status_interval", [](const Block& block) { return block.status_interval(); },
            without_gil(), "The output items between status messages.");
}

} // namespace gr::correntropy::bindings
