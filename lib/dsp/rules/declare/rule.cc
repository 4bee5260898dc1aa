// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/rules/declare/rule_definition.h"

#include <stdexcept>

namespace gr::correntropy {

dsp::rule_definition::rule_definition(const std::string& name, const rule_declaration& declared,
                                      completer complete, adapter_makers (*makers)())
    : about{name, declared.summary, declared.parameters}, label(declared.label),
      learns_from(declared.learns_from), scales_with_input(declared.scales_with_input),
      complete(complete), makers(makers) {}

rule dsp::rule_definition::with(
    const std::vector<std::pair<std::string, parameter_value>>& arguments) const {
    const auto same_name = [](const auto& given, const parameter& declared) {
        return given.first == declared.name;
    };
    if (!std::equal(arguments.begin(), arguments.end(), about.parameters.begin(),
                    about.parameters.end(), same_name)) {
        throw std::logic_error("in rules.h, " + about.name +
                               " must take the parameters that its file declares, in order");
    }
    std::vector<parameter_value> values;
    values.reserve(arguments.size());
    for (const auto& argument : arguments) {
        values.push_back(argument.second);
    }
    return {*this, values};
}

rule::rule(const dsp::rule_definition& definition, const std::vector<parameter_value>& values)
    : parameter_set(definition.about, values), d_definition(&definition) {}

const std::string& rule::label() const { return d_definition->label; }

bool rule::blind() const {
    return d_definition->learns_from == dsp::guide::points ||
           d_definition->learns_from == dsp::guide::statistics;
}

bool rule::equalizes() const { return d_definition->learns_from != dsp::guide::desired_stream; }

rule rule::with(const std::string& parameter, const parameter_value& value) const {
    rule changed = *this;
    changed.set(parameter, value);
    return changed;
}

rule rule::with_default(const std::string& parameter, const parameter_value& value) const {
    const bool empty = std::holds_alternative<std::monostate>(this->value(parameter));
    return empty ? with(parameter, value) : *this;
}

} // namespace gr::correntropy
