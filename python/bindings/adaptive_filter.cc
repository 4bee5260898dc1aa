// SPDX-License-Identifier: GPL-3.0-or-later
#include "rule_block.h"

#include <gnuradio/correntropy/adaptive_filter.h>

namespace gr::correntropy::bindings {
namespace {

constexpr const char* adaptive_filter_doc = R"(Fits a filter from input x to desired d.

The outputs are the estimate y and, optionally, the error d - y.

Args:
    num_taps: The taps start at zero.
    rule: A supervised rule.
    update_every: The taps are held for this many samples, which is faster.
)";

template <class T>
py::tuple fit(adaptive_filter<T>& block, py::handle x, py::handle d) {
    const array<T> input = samples<T>("x", x);
    const array<T> desired = samples<T>("d", d);
    if (input.size() != desired.size()) {
        throw py::value_error("x and d must have the same length, got " +
                              std::to_string(input.size()) + " and " +
                              std::to_string(desired.size()));
    }
    array<T> estimate(input.size());
    array<T> error(input.size());
    T* const y = estimate.mutable_data();
    T* const e = error.mutable_data();
    {
        const py::gil_scoped_release release;
        block.process(input.data(), desired.data(), input.size(), y, e);
    }
    return py::make_tuple(estimate, error);
}

template <class T>
void bind_adaptive_filter(py::module_& module) {
    using Block = adaptive_filter<T>;
    py::class_<Block, sync_block, block, basic_block, std::shared_ptr<Block>> cls(
        module, (std::string("adaptive_filter") + suffix<T>).c_str(), adaptive_filter_doc);
    cls.def(py::init([](py::handle num_taps, py::handle chosen, py::handle update_every) {
                return Block::make(integer("num_taps", num_taps), rule_from(chosen),
                                   integer("update_every", update_every));
            }),
            py::arg("num_taps"), py::arg("rule") = mccc_vc_nlms(), py::arg("update_every") = 1)
        .def("process", &fit<T>, py::arg("x"), py::arg("d"),
             "Returns (y, d - y) for two arrays without a flowgraph, keeping state between calls.");
    def_rule_controls(cls);
}

} // namespace

void bind_adaptive_filters(py::module_& module) {
    bind_adaptive_filter<float>(module);
    bind_adaptive_filter<gr_complex>(module);
}

} // namespace gr::correntropy::bindings
