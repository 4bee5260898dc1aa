// SPDX-License-Identifier: GPL-3.0-or-later
// The filter's structure: which values lie under the taps at each symbol.
#if defined(CORRENTROPY_REGRESSOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_REGRESSOR_INL_H
#undef CORRENTROPY_REGRESSOR_INL_H
#else
#define CORRENTROPY_REGRESSOR_INL_H
#endif

#include "dsp/rules/filter/frame.h"
#include "dsp/simd/broadcast-inl.h"
#include "dsp/simd/correlate-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

/// Reads X(k) a vector at a time, in the order of frame::weights and with zeros after it.
/// Make one outside a loop, so that its fields stay in registers.
template <class T, bool MayFeedBack = true>
class regressors {
public:
    HWY_INLINE explicit regressors(const frame<T>& data)
        : d_input(data.window(0)), d_decisions(data.decisions.at(-data.feedback_taps)),
          d_sps(data.sps), d_forward(data.forward_taps), d_feeds_back(data.feedback_taps > 0),
          d_last(round_up(data.taps(), lanes) - lanes),
          d_plain_end(MayFeedBack ? std::min(d_last, d_forward / lanes * lanes) : d_last),
          d_tail(first_lanes(data.taps() - d_last)) {}

    /// Calls `visit(tap, read)` for each vector of taps; `read(k)` gives that part of X(k).
    template <class Visit>
    HWY_INLINE void for_each(Visit visit) const {
        int tap = 0;
        for (; tap < d_plain_end; tap += lanes) {
            visit(tap, [&](int symbol) HWY_ATTR { return load(d_input + symbol * d_sps + tap); });
        }
        for (; MayFeedBack && tap < d_last; tap += lanes) {
            visit(tap, [&](int symbol) HWY_ATTR { return part(symbol, tap); });
        }
        visit(d_last, [&](int symbol) HWY_ATTR { return keep(d_tail, part(symbol, d_last)); });
    }

    /// weights . X(k), in every lane.
    HWY_INLINE pack<T> dot(view<T> weights, int symbol) const {
        auto total = zeros<T>();
        for_each([&](int tap, auto read)
                     HWY_ATTR { total = mul_add(load(weights + tap), read(symbol), total); });
        return splat_sum(total);
    }

    /// |X(k)|^2, in every lane.
    HWY_INLINE vec energy(int symbol) const {
        vec total = splat(0.0F);
        for_each([&](int /*tap*/, auto read) HWY_ATTR { total = total + power(read(symbol)); });
        return splat_sum(total);
    }

    /// weights += gain * conj(X(k))
    HWY_INLINE void add_to(span<T> weights, pack<T> gain, int symbol) const {
        for_each([&](int tap, auto read) HWY_ATTR {
            store(mul_conj_add(gain, read(symbol), load(weights + tap)), weights + tap);
        });
    }

private:
    HWY_INLINE pack<T> part(int symbol, int tap) const {
        const int forward_lanes = d_forward - tap;
        if (!MayFeedBack || !d_feeds_back || forward_lanes >= lanes) {
            return load(d_input + (symbol * d_sps + tap));
        }
        const auto decided = load(d_decisions + (symbol - forward_lanes));
        if (forward_lanes <= 0) {
            return decided;
        }
        return select(first_lanes(forward_lanes), load(d_input + (symbol * d_sps + tap)), decided);
    }

    view<T> d_input;
    view<T> d_decisions;
    int d_sps;
    int d_forward;
    bool d_feeds_back;
    int d_last;
    /// The vectors before this one hold input alone.
    int d_plain_end;
    mask d_tail;
};

/// Writes the output of fixed taps with no feedback, running a little past `end`.
template <class T>
HWY_INLINE void filter_held(frame<T>& data, int begin, int end) {
    const view<T> weights = data.weights.all();
    const span<T> output = data.output.at(0);
    if (data.sps > 1) {
        const regressors<T, false> x(data);
        for (int k = begin; k < end; ++k) {
            output.set(k, first_lane(x.dot(weights, k)));
        }
        return;
    }
    // Always the same tile, so that rounding doesn't depend on where the segment starts.
    for (int k = begin; k < end; k += 2 * lanes) {
        store(zeros<T>(), output + k);
        store(zeros<T>(), output + (k + lanes));
        correlate_tile<false, 2, 2>(data.window(k), weights, data.forward_taps, output + k);
    }
}

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
