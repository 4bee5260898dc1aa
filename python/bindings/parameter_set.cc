// SPDX-License-Identifier: GPL-3.0-or-later
#include "parameter_set.h"

#include "module.h"

#include <gnuradio/correntropy/noise_models.h>
#include <gnuradio/correntropy/rules.h>

#include <sstream>

namespace gr::correntropy::bindings {

parameter_value value_from(const std::string& name, py::handle value) {
    if (value.is_none()) {
        return {};
    }
    if (py::isinstance<py::str>(value)) {
        return value.cast<std::string>();
    }
    return argument<std::complex<double>>(name.c_str(), "a number", value);
}

py::dict values_of(const parameter_set& set) {
    py::dict values;
    for (const parameter& each : set.about().parameters) {
        const py::object value = py::cast(set.value(each.name));
        const bool whole = each.type == parameter::kind::integer && !value.is_none();
        values[each.name.c_str()] = whole ? py::object(py::int_(value)) : value;
    }
    return values;
}

std::string repr_of(const parameter_set& set) {
    std::string given;
    for (const auto& [name, value] : values_of(set)) {
        if (!value.is_none()) {
            given += (given.empty() ? "" : ", ") + std::string(py::str(name)) + "=" +
                     std::string(py::repr(value));
        }
    }
    return set.name() + "(" + given + ")";
}

std::string docstring_of(const parameter_set& set) {
    std::ostringstream text;
    text << set.about().summary << "\n\nArgs:\n";
    for (const parameter& each : set.about().parameters) {
        text << "    " << each.name << ": " << each.meaning;
        for (const std::string& choice : each.choices) {
            text << (choice == each.choices.front() ? " \"" : " Or \"") << choice << "\".";
        }
        if (!each.if_empty.empty()) {
            text << " If None: " << each.if_empty << ".";
        }
        text << "\n";
    }
    return text.str();
}

static py::list declarations_of(const rule& chosen) {
    using namespace py::literals;
    py::list declared;
    for (const parameter& each : chosen.about().parameters) {
        declared.append(py::dict("name"_a = each.name,
                                 "whole"_a = each.type == parameter::kind::integer,
                                 "low"_a = each.low, "high"_a = each.high,
                                 "choices"_a = each.choices, "if_empty"_a = each.if_empty));
    }
    return declared;
}

void bind_rules(py::module_& module) {
    const std::vector<rule> rules = all_rules();
    bind_parameter_set(module, "rule",
                       "An adaptation rule and its parameters, made by a function such as scip().",
                       rules)
        .def_property_readonly("_declarations", &declarations_of)
        .def_property_readonly("label", &rule::label, "Its name as a menu shows it.")
        .def_property_readonly("blind", &rule::blind, "Whether it adapts with no desired signal.")
        .def_property_readonly("equalizes", &rule::equalizes, "Whether equalizer can run it.");

    std::vector<std::string> names;
    names.reserve(rules.size());
    for (const rule& each : rules) {
        names.push_back(each.name());
    }
    module.def(
        "rule_names", [names] { return names; }, "The names of the functions that make rules.");
}

void bind_noise_models(py::module_& module) {
    bind_parameter_set<noise_model>(
        module, "noise_model",
        "A kind of noise and its parameters, made by a function such as class_a().",
        {bernoulli_gaussian(), class_a(), alpha_stable(), rung_sparks(), mains_sparks(),
         noise_bursts()});
}

} // namespace gr::correntropy::bindings
