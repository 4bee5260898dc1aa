// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/core/checks.h"

#include <gnuradio/correntropy/parameters.h>

#include <algorithm>
#include <cmath>

namespace gr::correntropy {
namespace {

using dsp::refuse;

void check_choice(const parameter& wanted, const parameter_value& value) {
    const auto* word = std::get_if<std::string>(&value);
    std::string allowed;
    for (const std::string& choice : wanted.choices) {
        if (word != nullptr && *word == choice) {
            return;
        }
        allowed += (allowed.empty() ? "\"" : " or \"") + choice + "\"";
    }
    refuse(wanted.name, " must be ", allowed);
}

parameter_value checked(const parameter& wanted, const parameter_value& value) {
    if (std::holds_alternative<std::monostate>(value)) {
        return value;
    }
    if (wanted.type == parameter::kind::choice) {
        check_choice(wanted, value);
        return value;
    }
    if (const auto* word = std::get_if<std::string>(&value)) {
        refuse(wanted.name, " must be a number, got \"", *word, "\"");
    }
    const auto* real = std::get_if<double>(&value);
    const std::complex<double> number =
        real != nullptr ? *real : std::get<std::complex<double>>(value);
    if (wanted.type == parameter::kind::complex) {
        dsp::check_range(wanted.name + "'s magnitude", std::abs(number), wanted.low, wanted.high);
        return number.imag() == 0 ? parameter_value(number.real()) : parameter_value(number);
    }
    if (number.imag() != 0) {
        refuse(wanted.name, " must be real, got ", number);
    }
    dsp::check_range(wanted.name, number.real(), wanted.low, wanted.high);
    if (wanted.type == parameter::kind::integer && number.real() != std::floor(number.real())) {
        refuse(wanted.name, " must be a whole number, got ", number.real());
    }
    return number.real();
}

} // namespace

parameter_set::parameter_set(const description& about, const std::vector<parameter_value>& values)
    : d_about(&about) {
    for (const parameter& wanted : about.parameters) {
        d_values.push_back(checked(wanted, values.at(d_values.size())));
    }
}

bool parameter_set::has(const std::string& parameter) const {
    return std::any_of(d_about->parameters.begin(), d_about->parameters.end(),
                       [&](const auto& known) { return known.name == parameter; });
}

const parameter_value& parameter_set::value(const std::string& parameter) const {
    return d_values[index_of(parameter)];
}

void parameter_set::set(const std::string& parameter, const parameter_value& value) {
    const std::size_t index = index_of(parameter);
    d_values[index] = checked(d_about->parameters[index], value);
}

std::size_t parameter_set::index_of(const std::string& parameter) const {
    std::string known;
    for (std::size_t index = 0; index < d_values.size(); ++index) {
        if (d_about->parameters[index].name == parameter) {
            return index;
        }
        known += (known.empty() ? "" : ", ") + d_about->parameters[index].name;
    }
    refuse(name(), " has no parameter named ", parameter, "; it has ", known);
}

} // namespace gr::correntropy
