// SPDX-License-Identifier: GPL-3.0-or-later
// A criterion turns one output into the scalar that multiplies conj(X) in the update.
//
// It derives from a base below and has `pack<T> gain(pack<T>) const`, which treats each lane on
// its own. A blind criterion is given the output y, a supervised one the error d - y.
#if defined(CORRENTROPY_CRITERION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_CRITERION_INL_H
#undef CORRENTROPY_CRITERION_INL_H
#else
#define CORRENTROPY_CRITERION_INL_H
#endif

#include "dsp/rules/filter/adapter.h"
#include "dsp/simd/broadcast-inl.h"
#include "dsp/simd/exp2-inl.h"

#include <limits>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

template <class T, bool Blind>
struct criterion {
    using sample = T;
    static constexpr bool blind = Blind;

    // A criterion that learns from past errors, or has something to report, hides these.

    /// How many more errors gain() may be given before observe() must see them.
    static int room() { return std::numeric_limits<int>::max(); }
    static void observe(view<T> /*errors*/, int /*count*/) {}
    static void forget() {}
    static kernel_reading<T> reading() { return {}; }
};

template <class T>
using blind_criterion = criterion<T, true>;
template <class T>
using supervised_criterion = criterion<T, false>;

template <class Criterion, class = void>
inline constexpr bool has_gain_of_one = false;
template <class Criterion>
inline constexpr bool has_gain_of_one<Criterion, std::void_t<decltype(&Criterion::gain_of_one)>> =
    true;

/// The gain for a value that fills every lane, by the criterion's shortcut if it has one.
template <class Criterion, class Pack>
HWY_INLINE Pack single_gain(const Criterion& chosen, Pack value) {
    if constexpr (has_gain_of_one<Criterion>) {
        return chosen.gain_of_one(value);
    } else {
        return chosen.gain(value);
    }
}

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
