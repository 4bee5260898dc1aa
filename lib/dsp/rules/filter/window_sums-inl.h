// SPDX-License-Identifier: GPL-3.0-or-later
// Products of the input with itself, summed over the forward window at each position.
//
// A running sum would be cheaper, but one impulse would leave its rounding error there for good.
// Doubling costs log2(taps) additions, and each result depends on its own window alone.
#if defined(CORRENTROPY_WINDOW_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_WINDOW_SUMS_INL_H
#undef CORRENTROPY_WINDOW_SUMS_INL_H
#else
#define CORRENTROPY_WINDOW_SUMS_INL_H
#endif

#include "dsp/rules/filter/frame.h"
#include "dsp/simd/broadcast-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

/// Results start at the segment's first symbol and are `sps` apart.
template <class T>
class window_sums {
public:
    explicit window_sums(const frame<T>& data)
        : d_frame(data), d_terms(data.symbols * data.sps + data.forward_taps + max_lanes) {}

    /// |X(k)|^2
    void energies(segment run, span<float> out) {
        const view<T> x = d_frame.window(run.begin);
        const span<float> terms = d_terms.all().real();
        for (int i = 0, count = term_count(run); i < count; i += lanes) {
            store(power(load(x + i)), terms + i);
        }
        add_up(terms, run, out);
    }

    /// X(k) . conj(X(k - lag))
    void overlaps(segment run, int lag, span<T> out) {
        const view<T> x = d_frame.window(run.begin);
        const view<T> earlier = d_frame.window(run.begin - lag);
        const span<T> terms = d_terms.all();
        for (int i = 0, count = term_count(run); i < count; i += lanes) {
            store(mul_conj_add(load(x + i), load(earlier + i), zeros<T>()), terms + i);
        }
        add_up(terms.real(), run, out.real());
        if constexpr (is_complex<T>) {
            add_up(terms.imaginary(), run, out.imaginary());
        }
    }

private:
    int sum_count(segment run) const { return (run.end - run.begin - 1) * d_frame.sps + 1; }
    int term_count(segment run) const { return sum_count(run) + d_frame.forward_taps - 1; }

    /// Each pass doubles how many terms an element holds, and the set bits of the window's
    /// length say which passes go into the result.
    HWY_NOINLINE void add_up(span<float> terms, segment run, span<float> out) const {
        const int length = d_frame.forward_taps;
        const int sums = sum_count(run);
        int left = term_count(run);
        int taken = 0;
        for (int held = 1; taken < length; held *= 2) {
            if ((length & held) != 0) {
                for (int i = 0; i < sums; i += lanes) {
                    const vec part = load(terms + i + taken);
                    store(taken == 0 ? part : load(out + i) + part, out + i);
                }
                taken += held;
            }
            left -= held;
            for (int i = 0; taken < length && i < left; i += lanes) {
                store(load(terms + i) + load(terms + i + held), terms + i);
            }
        }
    }

    const frame<T>& d_frame;
    buffer<T> d_terms;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
