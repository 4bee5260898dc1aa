// SPDX-License-Identifier: GPL-3.0-or-later
// Adaptation rules. A parameter left empty is derived by the block that runs the rule, from the
// constellation and the tap count. The equations are in docs/equations.md.
#pragma once

#include <gnuradio/correntropy/parameters.h>

namespace gr::correntropy {

namespace dsp {
struct rule_definition;
}

/// A small, reusable value: which rule to run, and with what parameters.
class CORRENTROPY_API rule : public parameter_set {
public:
    rule(const dsp::rule_definition& definition, const std::vector<parameter_value>& values);

    /// Its name as a menu shows it.
    const std::string& label() const;
    /// Whether it adapts from the constellation alone, with no desired signal.
    bool blind() const;
    /// Whether `equalizer` can run it. `adaptive_filter` runs all that are not blind.
    bool equalizes() const;
    /// A copy with one parameter changed.
    rule with(const std::string& parameter, const parameter_value& value) const;
    /// A copy with one parameter filled in, unless it was given.
    rule with_default(const std::string& parameter, const parameter_value& value) const;

    const dsp::rule_definition& definition() const { return *d_definition; }

private:
    const dsp::rule_definition* d_definition;
};

/// Every rule, with no parameter given.
CORRENTROPY_API std::vector<rule> all_rules();

using optional_number = std::optional<double>;

// The build reads these lines, and compiles lib/dsp/rules/NAME-inl.h for each.
CORRENTROPY_API rule scip(optional_number step_size = {}, optional_number kernel_width = {});
CORRENTROPY_API rule cip(optional_number step_size = {}, optional_number kernel_width = {},
                         optional_number window = {});
CORRENTROPY_API rule cma(optional_number step_size = {});
CORRENTROPY_API rule mscd(optional_number step_size = {}, optional_number kernel_width = {},
                          optional_number window = {}, optional_number lags = {});

CORRENTROPY_API rule mccc_vc(optional_number step_size = {}, optional_number kernel_width = {},
                             optional_number width_step = {}, optional_number window = {},
                             const std::optional<std::string>& centre = {});
CORRENTROPY_API rule mccc(optional_number step_size = {}, optional_number kernel_width = {});
CORRENTROPY_API rule mckrsl(optional_number step_size = {}, optional_number kernel_width = {},
                            optional_number risk = {});
CORRENTROPY_API rule mccc_vc_kalman(optional_number tracking = {});
CORRENTROPY_API rule mccc_vc_nlms(optional_number step_size = {});
CORRENTROPY_API rule mccc_vc_rls(optional_number forgetting = {});
CORRENTROPY_API rule lms(optional_number step_size = {});
CORRENTROPY_API rule nlms(optional_number step_size = {});
CORRENTROPY_API rule rls(optional_number forgetting = {});

} // namespace gr::correntropy
