// SPDX-License-Identifier: GPL-3.0-or-later
#include "convert.h"
#include "module.h"

#include <gnuradio/correntropy/impulsive_noise.h>

namespace gr::correntropy::bindings {
namespace {

noise_model model_from(py::handle value) {
    return argument<noise_model>("model", "a noise model such as bernoulli_gaussian()", value);
}

constexpr const char* noise_doc = R"(Adds impulsive noise to its input.

Args:
    model: From bernoulli_gaussian(), class_a(), alpha_stable(), rung_sparks(), mains_sparks() or
        noise_bursts().
    seed: A seed always gives the same noise, whatever the buffer sizes.
)";

template <class T>
void bind_noise(py::module_& module) {
    using Block = impulsive_noise<T>;
    py::class_<Block, sync_block, block, basic_block, std::shared_ptr<Block>>(
        module, (std::string("impulsive_noise") + suffix<T>).c_str(), noise_doc)
        .def(py::init([](py::handle model, py::handle seed) {
                 return Block::make(model_from(model),
                                    argument<std::uint64_t>("seed", "an integer from 0 up", seed));
             }),
             py::arg("model") = bernoulli_gaussian(), py::arg("seed") = 0)
        .def("process", &process_one_to_one<Block, T>, py::arg("x"),
             "Adds noise to an array without a flowgraph, keeping state between calls.")
        .def("model", &Block::model, without_gil(), "The noise model.")
        .def(
            "set_model",
            [](Block& block, py::handle value) {
                const noise_model model = model_from(value);
                const py::gil_scoped_release release;
                block.set_model(model);
            },
            py::arg("model"), "Changes the noise model.")
        .def("reset", &Block::reset, without_gil(), "Starts the seed's noise again.")
        .def("erased_samples", &Block::erased_samples, without_gil(),
             "How many input samples were NaN, infinite or absurdly large, and were taken as zero.")
        .def("delay", &Block::delay, "The latency in items, which is 0.");
}

} // namespace

void bind_impulsive_noise(py::module_& module) {
    bind_noise<float>(module);
    bind_noise<gr_complex>(module);
}

} // namespace gr::correntropy::bindings
