// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/control.h"
#include "dsp/rules/filter/filter_kernel.h"

namespace gr::correntropy {

/// Implements rule_block for `Interface` on a filter_kernel.
template <class Interface, class T = typename Interface::sample_type>
class rule_controlled : public controlled<Interface, dsp::filter_kernel<T>> {
public:
    correntropy::rule rule() const override { return this->kernel()->rule(); }
    void set_rule(const correntropy::rule& rule) override { this->kernel()->set_rule(rule); }
    std::optional<T> centre() const override { return this->kernel()->reading().centre; }
    std::optional<double> kernel_width() const override { return this->kernel()->reading().width; }

protected:
    rule_controlled(const dsp::filter_settings<T>& settings, const correntropy::rule& rule)
        : controlled<Interface, dsp::filter_kernel<T>>(settings, rule),
          d_slice(std::clamp(slice_work / (settings.forward_taps() + settings.feedback_taps), 256,
                             8192)) {}

    /// How many outputs to make before letting a setter in.
    std::size_t slice() const { return d_slice; }

private:
    static constexpr int slice_work = 1 << 17;

    bool apply_setting(const std::string& name, const pmt::pmt_t& value) override {
        const auto kernel = this->kernel();
        if (!kernel->given_rule().has(name)) {
            return false;
        }
        const parameter_value given = pmt::is_symbol(value)
                                          ? parameter_value(pmt::symbol_to_string(value))
                                          : parameter_value(number_from(name, value));
        kernel->set_rule(kernel->given_rule().with(name, given));
        return true;
    }

    void add_readings(const dsp::filter_kernel<T>& kernel, pmt::pmt_t& status) const override {
        const dsp::kernel_reading<T> now = kernel.reading();
        if (now.centre) {
            put(status, "centre", to_pmt(*now.centre));
        }
        if (now.width) {
            put(status, "kernel_width", pmt::from_double(*now.width));
        }
    }

    const char* restart_warning(const dsp::filter_kernel<T>& kernel) const override {
        const correntropy::rule& given = kernel.given_rule();
        if (!given.has("step_size")) {
            return "the taps diverged and were restarted: the input's level changed by more than "
                   "the rule could follow";
        }
        if (std::holds_alternative<std::monostate>(given.value("step_size"))) {
            return "the taps diverged and were restarted: the rule's defaults do not suit the "
                   "input's level or its impulses. Scale the input, or choose another rule";
        }
        return "the taps diverged and were restarted: step_size is too large for the input's "
               "level or its impulses";
    }

    std::size_t d_slice;
};

} // namespace gr::correntropy
