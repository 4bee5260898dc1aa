// SPDX-License-Identifier: GPL-3.0-or-later
#include "module.h"
#include "convert.h"

#include <gnuradio/basic_block.h>
#include <gnuradio/correntropy/constellations.h>
#include <gnuradio/correntropy/simd.h>

#include <algorithm>

namespace gr::correntropy::bindings {

std::vector<gr_complex> points_of(py::handle constellation) {
    if (py::isinstance<py::str>(constellation)) {
        return constellation_points(constellation.cast<std::string>());
    }
    if (py::hasattr(constellation, "points")) {
        return sample_vector<gr_complex>("constellation", constellation.attr("points")());
    }
    if (!py::isinstance<py::sequence>(constellation)) {
        wrong_type("constellation", "a name, a digital.constellation or a list of points",
                   constellation);
    }
    return sample_vector<gr_complex>("constellation", constellation);
}

std::vector<gr_complex> labelled_points_of(py::handle constellation) {
    if (py::isinstance<py::str>(constellation)) {
        return labelled_points(constellation.cast<std::string>());
    }
    const std::vector<gr_complex> points = points_of(constellation);
    std::vector<gr_complex> ordered = points;
    // As its own soft decoder labels them.
    if (py::hasattr(constellation, "pre_diff_code") &&
        constellation.attr("apply_pre_diff_code")().cast<bool>()) {
        const auto labels = constellation.attr("pre_diff_code")().cast<std::vector<std::size_t>>();
        for (std::size_t m = 0; m < labels.size(); ++m) {
            ordered.at(labels[m]) = points.at(m);
        }
    }
    return ordered;
}

namespace {

template <std::vector<gr_complex> (*Points)(py::handle)>
py::object points_as_array(py::handle constellation) {
    const std::vector<gr_complex> points = Points(constellation);
    const bool real =
        std::all_of(points.begin(), points.end(), [](gr_complex a) { return a.imag() == 0; });
    py::object all = to_array(points);
    return real ? all.attr("real").attr("copy")() : all;
}

/// Whether anything but a Python block itself, such as a flowgraph, holds its C++ half.
bool gateway_is_shared(py::handle block) {
    const py::object gateway = block.attr("gateway");
    const auto owner = gateway.cast<basic_block_sptr>();
    constexpr int block_and_this_function = 2;
    return gateway.ref_count() > block_and_this_function ||
           owner.use_count() > block_and_this_function;
}

/// Left to Python, pickle's protocols 0 and 1 abort on a pybind11 class.
void refuse_to_pickle_blocks(const py::module_& module) {
    for (const auto& [name, member] : py::dict(module.attr("__dict__"))) {
        if (py::isinstance<py::type>(member) && py::hasattr(member, "to_basic_block")) {
            member.attr("__reduce__") = py::cpp_function(
                [block = name.cast<std::string>()](py::handle /*self*/) {
                    throw py::type_error(block + " cannot be pickled or copied: make another");
                },
                py::is_method(member));
        }
    }
}

void bind_functions(py::module_& module) {
    module.def("_gateway_is_shared", &gateway_is_shared, py::arg("block"));
    module.def("constellation_points", &points_as_array<points_of>, py::arg("constellation"),
               "The points of a name, digital.constellation or array: float32 if all are real, "
               "else complex64.");
    module.def("labelled_points", &points_as_array<labelled_points_of>, py::arg("constellation"),
               "The same points in the order of the labels that soft bits give.");
    module.def("constellation_names", &constellation_names,
               "The names that a constellation argument accepts.");
    module.def("simd_targets", &simd_targets,
               "The instruction sets that both this build and this processor have, best first.");
    module.def("simd_target", &simd_target, "The instruction set that new blocks will use.");
    module.def("set_simd_target", &set_simd_target, py::arg("name"),
               "Makes blocks created from now on use one of simd_targets().");
}

} // namespace

} // namespace gr::correntropy::bindings

PYBIND11_MODULE(_native, module) {
    using namespace gr::correntropy::bindings;
    // Registers the base classes of our blocks.
    py::module_::import("gnuradio.gr");

    module.attr("__version__") = CORRENTROPY_VERSION;
    module.attr("pybind11_version") = PYBIND11_TOSTRING(PYBIND11_VERSION_MAJOR) "." //
        PYBIND11_TOSTRING(PYBIND11_VERSION_MINOR) "." PYBIND11_TOSTRING(PYBIND11_VERSION_PATCH);
    bind_functions(module);
    bind_rules(module);
    bind_rule_blocks(module);
    bind_adaptive_filters(module);
    bind_auto_blocks(module);
    bind_auto_receivers(module);
    bind_radio_channel(module);
    bind_noise_models(module);
    bind_impulsive_noise(module);
    bind_isi_channels(module);
    refuse_to_pickle_blocks(module);
}
