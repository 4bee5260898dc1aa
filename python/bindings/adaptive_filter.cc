// SPDX-License-Identifier: GPL-3.0-or-later
#include "module.h"
#include "rule_block.h"

#include <gnuradio/correntropy/adaptive_filter.h>

namespace gr::correntropy::bindings {
namespace {

constexpr const char* adaptive_filter_doc = R"(Fits a filter from input x to desired d.

The outputs are the estimate y and, optionally, the error d - y.

Args:
    num_taps: The taps start at zero.
    rule: A supervised rule.
    update_every: The taps are held for this many samples, which is faster. mccc_vc_kalman
        chooses its own block instead.
    references: How many inputs x there are, each with num_taps taps. d is the last input,
        and taps() holds one reference's taps after another's.
)";

/// One row for each reference. A single reference may also come as a plain array.
template <class T>
array<T> reference_samples(py::handle x, int references) {
    const py::array given = py::array::ensure(x);
    if (references == 1 && !(given && given.ndim() == 2 && given.shape(0) == 1)) {
        return samples<T>("x", x);
    }
    if (!given || given.ndim() != 2 || given.shape(0) != references) {
        throw py::value_error("x must be [reference, sample], with " + std::to_string(references) +
                              " equally long rows, got " +
                              (given ? "the shape " + std::string(py::str(given.attr("shape")))
                                     : std::string("rows of different lengths")));
    }
    return samples<T>("x", given.attr("ravel")());
}

template <class T>
py::tuple fit(adaptive_filter<T>& block, py::handle x, py::handle d) {
    const array<T> input = reference_samples<T>(x, block.references());
    const array<T> desired = samples<T>("d", d);
    const py::ssize_t count = input.size() / block.references();
    if (count != desired.size()) {
        throw py::value_error("x and d must have the same length, got " + std::to_string(count) +
                              " and " + std::to_string(desired.size()));
    }
    array<T> estimate(count);
    array<T> error(count);
    T* const y = estimate.mutable_data();
    T* const e = error.mutable_data();
    {
        const py::gil_scoped_release release;
        block.process(input.data(), desired.data(), count, y, e);
    }
    return py::make_tuple(estimate, error);
}

template <class T>
void bind_adaptive_filter(py::module_& module) {
    using Block = adaptive_filter<T>;
    py::class_<Block, sync_block, block, basic_block, std::shared_ptr<Block>> cls(
        module, (std::string("adaptive_filter") + suffix<T>).c_str(), adaptive_filter_doc);
    cls.def(py::init([](py::handle num_taps, py::handle chosen, py::handle update_every,
                        py::handle references) {
                return Block::make(integer("num_taps", num_taps), rule_from(chosen),
                                   integer("update_every", update_every),
                                   integer("references", references));
            }),
            py::arg("num_taps"), py::arg("rule") = mccc_vc_kalman(), py::arg("update_every") = 1,
            py::arg("references") = 1)
        .def(
            "references", [](const Block& block) { return block.references(); },
            "How many inputs x there are.")
        .def("process", &fit<T>, py::arg("x"), py::arg("d"),
             "Returns (y, d - y) for two arrays without a flowgraph, keeping state between calls. "
             "With several references, x is [reference, sample].");
    def_rule_controls(cls);
}

} // namespace

void bind_adaptive_filters(py::module_& module) {
    bind_adaptive_filter<float>(module);
    bind_adaptive_filter<gr_complex>(module);
}

} // namespace gr::correntropy::bindings
