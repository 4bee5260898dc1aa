// SPDX-License-Identifier: GPL-3.0-or-later
// The last T errors, with their median or mean.
#if defined(CORRENTROPY_ERROR_WINDOW_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_ERROR_WINDOW_INL_H
#undef CORRENTROPY_ERROR_WINDOW_INL_H
#else
#define CORRENTROPY_ERROR_WINDOW_INL_H
#endif

#include "dsp/simd/broadcast-inl.h"

#include <limits>
#include <utility>
#include <vector>

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

/// Values in rising order. Replacing one takes no search and no branch.
class sorted_values {
public:
    explicit sorted_values(int capacity)
        : d_padded(round_up(capacity, lanes)), d_values(2 * std::size_t(d_padded + 2 * margin)) {
        clear();
    }

    /// Stands for an unused place.
    static constexpr float vacant = std::numeric_limits<float>::infinity();

    void clear() {
        std::fill(d_values.begin(), d_values.end(), vacant);
        d_current = margin;
        d_spare = d_padded + 3 * margin;
        d_values[d_current - 1] = -vacant;
        d_values[d_spare - 1] = -vacant;
    }

    HWY_INLINE void replace(float leaving, float arriving) {
        const float* const from = d_values.data() + d_current;
        float* const to = d_values.data() + d_spare;
        const vec old = splat(leaving);
        for (int i = 0, end = d_padded; i < end; i += lanes) {
            const vec below = load(from + i - 1);
            const vec here = load(from + i);
            // The neighbours of place i once the old value has gone.
            const vec lower = select(below < old, below, here);
            const vec upper = select(here < old, here, load(from + i + 1));
            store(hn::Max(lower, hn::Min(upper, splat(arriving))), to + i);
        }
        std::swap(d_current, d_spare);
    }

    HWY_INLINE float median(int count) const {
        return (d_values[d_current + (count - 1) / 2] + d_values[d_current + count / 2]) / 2;
    }

private:
    static constexpr int margin = max_lanes;

    int d_padded;
    /// Two copies, read and written in turn.
    volk::vector<float> d_values;
    int d_current = 0;
    int d_spare = 0;
};

template <class T>
class error_window {
public:
    error_window(int length, bool by_median)
        : d_length(length), d_by_median(by_median), d_errors(length), d_re(length), d_im(length) {}

    HWY_INLINE void add(T error) {
        if (d_by_median) {
            const bool full = d_count == d_length;
            const T old = d_errors[d_next];
            d_re.replace(full ? std::real(old) : sorted_values::vacant, std::real(error));
            if constexpr (is_complex<T>) {
                d_im.replace(full ? old.imag() : sorted_values::vacant, error.imag());
            }
        }
        // A whole vector is stored, because a vector load stalls on a narrower store.
        const int lane = d_next % lanes;
        const planar<T> place = d_errors.view() + (d_next - lane);
        store(select(hn::Iota(float_tag(), 0) == splat(float(lane)), splat(error), load(place)),
              place);
        d_next = d_next + 1 == d_length ? 0 : d_next + 1;
        d_count = std::min(d_count + 1, d_length);
    }

    int count() const { return d_count; }

    HWY_INLINE T centre() const {
        if (d_by_median) {
            return as_sample<T>({d_re.median(d_count), is_complex<T> ? d_im.median(d_count) : 0});
        }
        return total([](pack<T> error) HWY_ATTR { return error; }) / float(d_count);
    }

    /// The sum of `term(e)` over the window.
    template <class Term>
    HWY_INLINE auto total(Term term) const {
        const planar<T> errors = d_errors.view();
        const int last = (d_count - 1) / lanes * lanes;
        auto terms = keep(first_lanes(d_count - last), term(load(errors + last)));
        for (int i = 0; i < last; i += lanes) {
            terms = terms + term(load(errors + i));
        }
        return sum(terms);
    }

    void clear() {
        d_count = 0;
        d_next = 0;
        d_re.clear();
        d_im.clear();
    }

private:
    int d_length;
    bool d_by_median;
    planar_buffer<T> d_errors;
    sorted_values d_re;
    sorted_values d_im;
    int d_count = 0;
    int d_next = 0;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
