// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/rule_definition.h"

namespace gr::correntropy {

rule::rule(const dsp::rule_definition& definition, const std::vector<parameter_value>& values)
    : parameter_set(definition.about, values), d_definition(&definition) {}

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
