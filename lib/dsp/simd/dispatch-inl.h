// SPDX-License-Identifier: GPL-3.0-or-later
// Ends a file that implements an interface of vector loops for each instruction set. Define
// CORRENTROPY_OPS as the interface, and call the class that implements it `loops`.
// Highway includes such a file once for each set, so this one has no guard.

namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

inline const CORRENTROPY_OPS<float>* real_loops() {
    static const loops<float> instance;
    return &instance;
}

inline const CORRENTROPY_OPS<cfloat>* complex_loops() {
    static const loops<cfloat> instance;
    return &instance;
}

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE

#if HWY_ONCE
namespace gr::correntropy::dsp {

HWY_EXPORT(real_loops);
HWY_EXPORT(complex_loops);

template <class T>
const CORRENTROPY_OPS<T>& CORRENTROPY_OPS<T>::current() {
    if constexpr (is_complex<T>) {
        return *HWY_DYNAMIC_DISPATCH(complex_loops)();
    } else {
        return *HWY_DYNAMIC_DISPATCH(real_loops)();
    }
}

template class CORRENTROPY_OPS<float>;
template class CORRENTROPY_OPS<cfloat>;

} // namespace gr::correntropy::dsp
#endif
