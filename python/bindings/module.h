// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <pybind11/pybind11.h>

namespace gr::correntropy::bindings {

void bind_rules(pybind11::module_& module);
void bind_rule_blocks(pybind11::module_& module);
void bind_adaptive_filters(pybind11::module_& module);
void bind_auto_blocks(pybind11::module_& module);
void bind_auto_receivers(pybind11::module_& module);
void bind_radio_channel(pybind11::module_& module);
void bind_noise_models(pybind11::module_& module);
void bind_impulsive_noise(pybind11::module_& module);
void bind_isi_channels(pybind11::module_& module);

} // namespace gr::correntropy::bindings
