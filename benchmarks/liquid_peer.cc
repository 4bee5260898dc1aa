// SPDX-License-Identifier: GPL-3.0-or-later
// liquid-dsp over whole arrays, so that the benchmark times it and not Python.
#include <complex>

#include <liquid/liquid.h>

namespace {

template <auto Push, auto Execute, auto Step, class Equalizer, class T>
void run(Equalizer equalizer, const T* x, int count) {
    for (int i = 0; i < count; ++i) {
        Push(equalizer, x[i]);
        T y{};
        Execute(equalizer, &y);
        Step(equalizer, x[i], y);
    }
}

constexpr float step_size = 0.01F;
using cfloat = std::complex<float>;

} // namespace

// The input stands in for the desired signal: a supervised step is liquid-dsp's cheapest.
extern "C" {

void eqlms_ff(const float* x, int count, int taps) {
    eqlms_rrrf equalizer = eqlms_rrrf_create(nullptr, taps);
    eqlms_rrrf_set_bw(equalizer, step_size);
    run<eqlms_rrrf_push, eqlms_rrrf_execute, eqlms_rrrf_step>(equalizer, x, count);
    eqlms_rrrf_destroy(equalizer);
}

void eqlms_cc(const cfloat* x, int count, int taps) {
    eqlms_cccf equalizer = eqlms_cccf_create(nullptr, taps);
    eqlms_cccf_set_bw(equalizer, step_size);
    run<eqlms_cccf_push, eqlms_cccf_execute, eqlms_cccf_step>(equalizer, x, count);
    eqlms_cccf_destroy(equalizer);
}

void eqrls_cc(const cfloat* x, int count, int taps) {
    eqrls_cccf equalizer = eqrls_cccf_create(nullptr, taps);
    run<eqrls_cccf_push, eqrls_cccf_execute, eqrls_cccf_step>(equalizer, x, count);
    eqrls_cccf_destroy(equalizer);
}

// The whole receiver, for 16-QAM. `y` has room for twice `count`.
void symtrack(cfloat* x, int count, int sps, cfloat* y) {
    symtrack_cccf tracker =
        symtrack_cccf_create(LIQUID_FIRFILT_RRC, sps, 7, 0.35F, LIQUID_MODEM_QAM16);
    unsigned made = 0;
    symtrack_cccf_execute_block(tracker, x, count, y, &made);
    symtrack_cccf_destroy(tracker);
}
}
