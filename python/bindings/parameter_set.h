// SPDX-License-Identifier: GPL-3.0-or-later
// Rules and noise models in Python: one immutable class each, made by functions whose arguments
// and docstrings come from the C++ descriptions.
#pragma once

#include "convert.h"

#include <gnuradio/correntropy/parameters.h>

#include <utility>

namespace gr::correntropy::bindings {

parameter_value value_from(const std::string& name, py::handle value);
py::dict values_of(const parameter_set& set);
std::string repr_of(const parameter_set& set);
std::string docstring_of(const parameter_set& set);

template <class Set>
Set with_values(Set set, const py::dict& values) {
    for (const auto& [key, value] : values) {
        const std::string name = py::str(key);
        set = set.with(name, value_from(name, value));
    }
    return set;
}

template <std::size_t>
using any_argument = py::handle;

/// Binds the function that makes sets like `defaults`, which has sizeof...(Index) parameters.
template <class Set, std::size_t... Index>
void def_maker(py::module_& module, const Set& defaults,
               std::index_sequence<Index...> /*indices*/) {
    const std::vector<parameter>& parameters = defaults.about().parameters;
    if (parameters.size() > sizeof...(Index)) {
        constexpr std::size_t most_parameters = 6;
        if constexpr (sizeof...(Index) < most_parameters) {
            return def_maker(module, defaults, std::make_index_sequence<sizeof...(Index) + 1>());
        }
        throw std::logic_error(defaults.name() + " has too many parameters to bind");
    }
    const py::dict values = values_of(defaults);
    module.def(
        defaults.name().c_str(),
        [defaults](any_argument<Index>... given) {
            py::dict named;
            ((named[defaults.about().parameters[Index].name.c_str()] = given), ...);
            return with_values(defaults, named);
        },
        (py::arg(parameters[Index].name.c_str()) =
             py::object(values[parameters[Index].name.c_str()]))...,
        docstring_of(defaults).c_str());
}

/// Binds the class, and a function for each of `kinds` with its values as defaults.
template <class Set>
py::class_<Set> bind_parameter_set(py::module_& module, const char* name, const char* doc,
                                   const std::vector<Set>& kinds) {
    py::class_<Set> cls(module, name, doc);
    cls.def_property_readonly(
           "name", [](const Set& set) { return set.name(); },
           "The name of the function that made it.")
        .def_property_readonly(
            "parameters", [](const Set& set) { return values_of(set); }, "The parameters by name.")
        .def(
            "replace",
            [](const Set& set, const py::kwargs& changes) { return with_values(set, changes); },
            "A copy with the given parameters changed.")
        .def("__getattr__",
             [](const Set& set, const std::string& parameter) -> py::object {
                 if (!set.has(parameter)) {
                     throw py::attribute_error(set.name() + " has no parameter named " + parameter);
                 }
                 return values_of(set)[parameter.c_str()];
             })
        .def("__repr__", [](const Set& set) { return repr_of(set); })
        .def(
            "__eq__", [](const Set& a, const Set& b) { return a == b; }, py::is_operator())
        .def("__hash__",
             [](const Set& set) { return py::hash(py::tuple(values_of(set).attr("values")())); })
        // Python's own way for pickle's protocols 0 and 1 aborts on a pybind11 class.
        .def("__reduce__",
             [](const py::object& self) {
                 return py::make_tuple(py::module_::import("copyreg").attr("__newobj__"),
                                       py::make_tuple(py::type::of(self)),
                                       self.attr("__getstate__")());
             })
        .def(py::pickle([](const Set& set) { return py::make_tuple(set.name(), values_of(set)); },
                        [kinds](const py::tuple& state) {
                            for (const Set& kind : kinds) {
                                if (kind.name() == state[0].cast<std::string>()) {
                                    return with_values(kind, state[1]);
                                }
                            }
                            throw py::value_error("unknown name " +
                                                  std::string(py::repr(state[0])));
                        }));
    for (const Set& kind : kinds) {
        def_maker(module, kind, std::make_index_sequence<1>());
    }
    return cls;
}

} // namespace gr::correntropy::bindings
