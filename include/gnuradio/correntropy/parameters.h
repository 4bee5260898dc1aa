// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/correntropy/api.h>

#include <complex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace gr::correntropy {

/// One parameter of a rule or noise model: its name, meaning and allowed values.
struct parameter {
    enum class kind { real, integer, complex, choice };

    std::string name;
    std::string meaning;
    kind type = kind::real;
    /// The range of a number, or of a complex number's magnitude.
    double low = 0;
    double high = 0;
    std::vector<std::string> choices = {};
    /// How a block derives the value where it is left empty, in words.
    std::string if_empty = {};
};

struct description {
    std::string name;
    std::string summary;
    std::vector<parameter> parameters;
};

/// Empty where a parameter is left to be derived.
using parameter_value = std::variant<std::monostate, double, std::complex<double>, std::string>;

template <class Value>
parameter_value value_or_empty(const std::optional<Value>& value) {
    return value ? parameter_value(*value) : parameter_value();
}

/// Checked values for the parameters of a description. The base of rules and noise models.
class CORRENTROPY_API parameter_set {
public:
    const std::string& name() const { return d_about->name; }
    const description& about() const { return *d_about; }

    bool has(const std::string& parameter) const;
    const parameter_value& value(const std::string& parameter) const;
    /// The value of a real or integer parameter that is not empty.
    double number(const std::string& parameter) const { return std::get<double>(value(parameter)); }

    bool operator==(const parameter_set& other) const {
        return d_about == other.d_about && d_values == other.d_values;
    }

protected:
    /// `about` must outlive every copy. Throws std::invalid_argument for a value out of range.
    parameter_set(const description& about, const std::vector<parameter_value>& values);
    void set(const std::string& parameter, const parameter_value& value);

private:
    std::size_t index_of(const std::string& parameter) const;

    const description* d_about;
    std::vector<parameter_value> d_values;
};

} // namespace gr::correntropy
