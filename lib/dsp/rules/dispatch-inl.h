// SPDX-License-Identifier: GPL-3.0-or-later
// Include this after a rule's make<T>(). It gives the rest of the file makers_in_use().
// It has no guard, because Highway reads a rule's file once for each instruction set.

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

static adapter_makers makers() { return {make<float>, make<cfloat>}; }

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::correntropy::dsp {

HWY_EXPORT(makers);

static adapter_makers makers_in_use() { return HWY_DYNAMIC_DISPATCH(makers)(); }

} // namespace gr::correntropy::dsp
#endif
