// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "adaptive_block.h"

#include <gnuradio/correntropy/rules.h>

namespace gr::correntropy::bindings {

inline rule rule_from(py::handle value) {
    return argument<rule>("rule", "a rule such as scip() or nlms()", value);
}

/// Binds the controls of rule_block on a block's class.
template <class Class>
void def_rule_controls(Class& cls) {
    using Block = typename Class::type;
    def_controls(cls);
    cls.def(
           "rule", [](const Block& block) { return block.rule(); }, without_gil(),
           "The rule, with its derived parameters filled in.")
        .def(
            "set_rule",
            [](Block& block, py::handle value) {
                const rule chosen = rule_from(value);
                const py::gil_scoped_release release;
                block.set_rule(chosen);
            },
            py::arg("rule"), "Changes the rule and keeps the taps.")
        .def(
            "centre", [](const Block& block) { return block.centre(); }, without_gil(),
            "The centre of the rule's error kernel now, or None if it has none.")
        .def(
            "kernel_width", [](const Block& block) { return block.kernel_width(); }, without_gil(),
            "The width of the rule's kernel now, or None if it has none.");
}

} // namespace gr::correntropy::bindings
