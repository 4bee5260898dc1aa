// SPDX-License-Identifier: GPL-3.0-or-later
// What a file in rules/ supplies.
#pragma once

#include "dsp/rules/filter/adapter.h"

#include <gnuradio/correntropy/rules.h>

#include <memory>
#include <utility>

namespace gr::correntropy::dsp {

enum class guide {
    /// The constellation's points.
    points,
    /// Statistics that ignore the output's phase, so decisions mean nothing.
    statistics,
    /// A desired signal, training symbols or decisions.
    desired_signal,
    /// A desired signal alone, which an equalizer lacks.
    desired_stream,
};

/// What a rule's omitted parameters are derived from.
struct situation {
    /// Forward and feedback taps together.
    int taps = 1;
    int sps = 1;
    int update_every = 1;
    bool is_complex = false;
    int references = 1;
    /// The constellation's size, power and least distance. An adaptive filter has no points,
    /// and assumes input of unit power.
    int points = 0;
    double power = 1;
    double spacing = 0;

    bool equalizing() const { return points > 0; }
};

template <class T>
using adapter_maker = std::unique_ptr<adapter<T>> (*)(const rule&, frame<T>&, int update_every);

struct adapter_makers {
    adapter_maker<float> real;
    adapter_maker<cfloat> complex;
};

/// All that is said of a rule, from which its bindings, stub, GRC fields and manual entry are made.
struct rule_declaration {
    /// As a menu shows it.
    std::string label;
    std::string summary;
    std::vector<parameter> parameters;
    guide learns_from;
    /// Whether its step grows as the input falls, so that fades must be watched for.
    bool scales_with_input = false;
};

struct rule_definition {
    using completer = rule (*)(const rule&, const situation&);

    rule_definition(const std::string& name, const rule_declaration& declared, completer complete,
                    adapter_makers (*makers)());

    /// Takes the arguments of the rule's function in rules.h, which must be those declared.
    rule with(const std::vector<std::pair<std::string, parameter_value>>& arguments) const;

    description about;
    std::string label;
    guide learns_from;
    bool scales_with_input;
    /// Fills in the omitted parameters. May refuse the situation.
    completer complete;
    /// The makers for the instruction set in use.
    adapter_makers (*makers)();
};

/// Starts a completed rule on a frame.
template <class T>
std::unique_ptr<adapter<T>> make_adapter(const rule& chosen, frame<T>& data, int update_every) {
    if constexpr (is_complex<T>) {
        return chosen.definition().makers().complex(chosen, data, update_every);
    } else {
        return chosen.definition().makers().real(chosen, data, update_every);
    }
}

} // namespace gr::correntropy::dsp
