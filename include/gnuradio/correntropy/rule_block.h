// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/correntropy/adaptive_block.h>
#include <gnuradio/correntropy/rules.h>

#include <optional>

namespace gr::correntropy {

/// The controls of a block that runs a rule of the user's choice.
///
/// `cmd` also takes the rule's parameters by name, and `status` also holds `centre` and
/// `kernel_width` where the rule has them.
template <class T>
class CORRENTROPY_API rule_block : public adaptive_block<T> {
public:
    /// With its derived parameters filled in.
    virtual correntropy::rule rule() const = 0;
    /// Keeps the taps.
    virtual void set_rule(const correntropy::rule& rule) = 0;

    /// Where the rule's kernel stands now; empty where the rule has no such thing.
    virtual std::optional<T> centre() const = 0;
    virtual std::optional<double> kernel_width() const = 0;
};

} // namespace gr::correntropy
