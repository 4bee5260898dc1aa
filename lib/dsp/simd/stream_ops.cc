// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/simd/stream_ops.h"

#include "dsp/simd/targets.h"

#include <algorithm>
#include <array>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/simd/stream_ops.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

/// out = change(in), a vector at a time. The last vector is filled up with zeros.
template <class In, class Change>
HWY_INLINE void transform(const In* in, int count, cfloat* out, Change change) {
    int k = 0;
    for (; k + lanes <= count; k += lanes) {
        store(change(load(in + k)), out + k);
    }
    if (k < count) {
        std::array<In, lanes> last{};
        std::array<cfloat, lanes> changed;
        std::copy(in + k, in + count, last.begin());
        store(change(load(last.data())), changed.data());
        std::copy_n(changed.begin(), count - k, out + k);
    }
}

HWY_INLINE std::complex<double> phasor(double cycles) {
    return std::polar(1.0, 2 * M_PI * (cycles - std::nearbyint(cycles)));
}

/// out = combine(in, phasors)
template <class Combine>
HWY_INLINE void with_phasors(const cfloat* in, int count, const stream_ops::chirp& law, cfloat* out,
                             Combine combine) {
    // Rounding builds up in the recurrence, so it starts afresh after this many vectors.
    constexpr int run = 64 * lanes;
    const auto bend = phasor(law.bend);
    const auto lane_bend = phasor(law.bend * lanes);
    const complex_vec stride_bend = splat(cfloat(phasor(law.bend * lanes * lanes)));
    for (int first = 0; first < count; first += run) {
        const double step = law.step + law.bend * first;
        auto value = phasor(law.phase + (law.step + step) / 2 * first);
        auto turn = phasor(step + law.bend / 2);
        auto stride = phasor((step + law.bend * lanes / 2) * lanes);
        std::array<cfloat, lanes> first_values;
        std::array<cfloat, lanes> first_strides;
        for (int lane = 0; lane < lanes; ++lane) {
            first_values[lane] = cfloat(value);
            first_strides[lane] = cfloat(stride);
            value *= turn;
            turn *= bend;
            stride *= lane_bend;
        }
        complex_vec values = load(first_values.data());
        complex_vec strides = load(first_strides.data());
        transform(in + first, std::min(run, count - first), out + first,
                  [&](complex_vec x) HWY_ATTR {
                      const complex_vec result = combine(x, values);
                      values = values * strides;
                      strides = strides * stride_bend;
                      return result;
                  });
    }
}

HWY_INLINE complex_vec as_complex(complex_vec x) { return x; }
HWY_INLINE complex_vec as_complex(vec x) { return {x, splat(0.0F)}; }

template <class In>
HWY_INLINE int admit_any(const In* in, int count, cfloat* out) {
    int erased = 0;
    transform(in, count, out, [&erased](pack<In> x) HWY_ATTR {
        erased += lanes - count_true(usable(x));
        return as_complex(keep(usable(x), x));
    });
    return erased;
}

#if HWY_TARGET != HWY_SCALAR
/// Adds up the even lanes, and the odd ones.
template <class Tag>
HWY_INLINE void store_pair_sums(Tag tag, hn::Vec<Tag> sums, float* to) {
    if constexpr (hn::MaxLanes(Tag()) == 2) {
        hn::StoreU(sums, tag, to);
    } else {
        const hn::Half<Tag> half;
        store_pair_sums(half, hn::LowerHalf(half, sums) + hn::UpperHalf(half, sums), to);
    }
}
#endif

/// `at` and `stride` have 32 bits of fraction.
template <int Count>
HWY_INLINE void interpolate_some(const cfloat* in, const stream_ops::filter_bank& bank,
                                 std::uint64_t at, std::uint64_t stride, cfloat* out) {
    // A single lane needs a sum each for I and Q.
    constexpr int parts = lanes == 1 ? 2 : 1;
    const int floats = 2 * bank.length;
    const float* x[Count];
    const float* taps[Count];
    vec sums[Count][parts];
    for (int n = 0; n < Count; ++n, at += stride) {
        x[n] = reinterpret_cast<const float*>(in + (at >> 32));
        taps[n] = bank.taps + (((at & 0xFFFFFFFF) * bank.phases) >> 32) * floats;
        for (vec& each : sums[n]) {
            each = splat(0.0F);
        }
    }
    for (int j = 0; j < floats; j += parts * lanes) {
        for (int n = 0; n < Count; ++n) {
            for (int part = 0; part < parts; ++part) {
                sums[n][part] =
                    mul_add(load(x[n] + j + part), load(taps[n] + j + part), sums[n][part]);
            }
        }
    }
    for (int n = 0; n < Count; ++n) {
#if HWY_TARGET == HWY_SCALAR
        out[n] = {hn::GetLane(sums[n][0]), hn::GetLane(sums[n][1])};
#else
        store_pair_sums(float_tag(), sums[n][0], reinterpret_cast<float*>(out + n));
#endif
    }
}

} // namespace

void stream_mix(const cfloat* in, int count, const stream_ops::chirp& law, cfloat* out) {
    with_phasors(in, count, law, out,
                 [](complex_vec x, complex_vec turn) HWY_ATTR { return x * turn; });
}

void stream_add_tone(cfloat amplitude, const stream_ops::chirp& law, int count, cfloat* out) {
    with_phasors(out, count, law, out, [amplitude](complex_vec x, complex_vec turn) HWY_ATTR {
        return mul_add(turn, splat(amplitude), x);
    });
}

int stream_admit_complex(const cfloat* in, int count, cfloat* out) {
    return admit_any(in, count, out);
}

int stream_admit_real(const float* in, int count, cfloat* out) { return admit_any(in, count, out); }

void stream_add_mirror(const cfloat* in, int count, cfloat share, cfloat* out) {
    transform(in, count, out,
              [share](complex_vec x) HWY_ATTR { return mul_conj_add(splat(share), x, x); });
}

void stream_add_scaled(const cfloat* in, int count, cfloat gain, cfloat* out) {
    int k = 0;
    for (; k + lanes <= count; k += lanes) {
        store(mul_add(splat(gain), load(in + k), load(out + k)), out + k);
    }
    for (; k < count; ++k) {
        out[k] += gain * in[k];
    }
}

void stream_deal(const cfloat* in, int pairs, cfloat* first, cfloat* second) {
    int k = 0;
    for (; k + lanes <= pairs; k += lanes, in += 2 * lanes) {
        const complex_vec low = load(in);
        const complex_vec high = load(in + lanes);
        store(evens(low, high), first + k);
        store(odds(low, high), second + k);
    }
    for (; k < pairs; ++k, in += 2) {
        first[k] = in[0];
        second[k] = in[1];
    }
}

void stream_halfband(const cfloat* middle, const cfloat* sides, const float* taps, int pairs,
                     int count, cfloat* out) {
    // The taps are real, so I and Q need not be told apart.
    const auto* after = reinterpret_cast<const float*>(sides + pairs);
    for (int k = 0; k < count; k += lanes, after += 2 * lanes) {
        vec low = splat(0.0F);
        vec high = low;
        for (int j = 0; j < pairs; ++j) {
            const float* before = after - 2 * (j + 1);
            low = mul_add(splat(taps[j]), load(after + 2 * j) + load(before), low);
            high =
                mul_add(splat(taps[j]), load(after + 2 * j + lanes) + load(before + lanes), high);
        }
        std::array<cfloat, lanes> sums;
        store(low, reinterpret_cast<float*>(sums.data()));
        store(high, reinterpret_cast<float*>(sums.data()) + lanes);
        transform(middle + k, std::min(lanes, count - k), out + k, [&sums](complex_vec x) HWY_ATTR {
            return mul_add(x, splat(0.5F), load(sums.data()));
        });
    }
}

void stream_interpolate(const cfloat* in, const stream_ops::filter_bank& bank, double position,
                        double step, int count, cfloat* out) {
    constexpr double unit = 0x1p32;
    constexpr int together = 4;
    auto at = std::uint64_t(position * unit);
    const auto stride = std::uint64_t(std::llround(step * unit));
    int k = 0;
    for (; k + together <= count; k += together, at += together * stride) {
        interpolate_some<together>(in, bank, at, stride, out + k);
    }
    for (; k < count; ++k, at += stride) {
        interpolate_some<1>(in, bank, at, stride, out + k);
    }
}

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::correntropy::dsp {

HWY_EXPORT(stream_mix);
HWY_EXPORT(stream_add_tone);
HWY_EXPORT(stream_admit_complex);
HWY_EXPORT(stream_admit_real);
HWY_EXPORT(stream_add_mirror);
HWY_EXPORT(stream_add_scaled);
HWY_EXPORT(stream_deal);
HWY_EXPORT(stream_halfband);
HWY_EXPORT(stream_interpolate);

void stream_ops::mix(const cfloat* in, int count, const chirp& phasors, cfloat* out) {
    HWY_DYNAMIC_DISPATCH(stream_mix)(in, count, phasors, out);
}

void stream_ops::add_tone(cfloat amplitude, const chirp& phasors, int count, cfloat* out) {
    HWY_DYNAMIC_DISPATCH(stream_add_tone)(amplitude, phasors, count, out);
}

int stream_ops::admit(const cfloat* in, int count, cfloat* out) {
    return HWY_DYNAMIC_DISPATCH(stream_admit_complex)(in, count, out);
}

int stream_ops::admit(const float* in, int count, cfloat* out) {
    return HWY_DYNAMIC_DISPATCH(stream_admit_real)(in, count, out);
}

void stream_ops::add_mirror(const cfloat* in, int count, cfloat share, cfloat* out) {
    HWY_DYNAMIC_DISPATCH(stream_add_mirror)(in, count, share, out);
}

void stream_ops::add_scaled(const cfloat* in, int count, cfloat gain, cfloat* out) {
    HWY_DYNAMIC_DISPATCH(stream_add_scaled)(in, count, gain, out);
}

void stream_ops::deal(const cfloat* in, int pairs, cfloat* first, cfloat* second) {
    HWY_DYNAMIC_DISPATCH(stream_deal)(in, pairs, first, second);
}

void stream_ops::halfband(const cfloat* middle, const cfloat* sides, const float* taps, int pairs,
                          int count, cfloat* out) {
    HWY_DYNAMIC_DISPATCH(stream_halfband)(middle, sides, taps, pairs, count, out);
}

void stream_ops::interpolate(const cfloat* in, const filter_bank& bank, double position,
                             double step, int count, cfloat* out) {
    HWY_DYNAMIC_DISPATCH(stream_interpolate)(in, bank, position, step, count, out);
}

} // namespace gr::correntropy::dsp
#endif
