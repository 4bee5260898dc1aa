// SPDX-License-Identifier: GPL-3.0-or-later
// The last T errors, with their median or mean.
#if defined(CORRENTROPY_ERROR_WINDOW_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CORRENTROPY_ERROR_WINDOW_INL_H
#undef CORRENTROPY_ERROR_WINDOW_INL_H
#else
#define CORRENTROPY_ERROR_WINDOW_INL_H
#endif

#include "dsp/simd/broadcast-inl.h"

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {

/// Values in rising order. Replacing one takes no search and no branch.
///
/// Neighbours in the order lie in the same lane of neighbouring vectors. Every load then matches
/// an earlier store, where a shifted load would stall until that store had reached the cache.
class sorted_values {
public:
    explicit sorted_values(int capacity)
        : d_vectors((capacity + lanes - 1) / lanes),
          d_values(std::size_t(d_vectors) * lanes, vacant) {
        for (int rank = 0; rank < capacity; ++rank) {
            d_places.push_back(rank % d_vectors * lanes + rank / d_vectors);
        }
        for (int lane = 0; lane < lanes; ++lane) {
            d_lane_below[lane] = std::max(lane - 1, 0);
            d_lane_above[lane] = std::min(lane + 1, lanes - 1);
        }
    }

    /// Stands for an unused place.
    static constexpr float vacant = std::numeric_limits<float>::infinity();

    void clear() { std::fill(d_values.begin(), d_values.end(), vacant); }

    HWY_INLINE void replace(float leaving, float arriving) {
        float* const values = d_values.data();
        const int last = (d_vectors - 1) * lanes;
        const vec old = splat(leaving);
        const vec before_first =
            select(first_lanes(1), splat(-vacant), moved(load(values + last), d_lane_below));
        vec here = load(values);
        const vec after_last =
            select(first_lanes(lanes - 1), moved(here, d_lane_above), splat(vacant));
        // `lower` and `upper` are a place's neighbours once the old value has gone.
        vec lower = select(before_first < old, before_first, here);
        for (int i = 0; i <= last; i += lanes) {
            const vec next = i < last ? load(values + i + lanes) : after_last;
            const vec upper = select(here < old, here, next);
            store(hn::Max(lower, hn::Min(upper, splat(arriving))), values + i);
            lower = upper;
            here = next;
        }
    }

    HWY_INLINE float median(unsigned count) const {
        return (d_values[d_places[(count - 1) / 2]] + d_values[d_places[count / 2]]) / 2;
    }

private:
    using lane_map = std::array<std::int32_t, lanes>;

    static HWY_INLINE vec moved(vec values, const lane_map& from) {
        return hn::TableLookupLanes(values, hn::SetTableIndices(float_tag(), from.data()));
    }

    int d_vectors;
    aligned_vector<float> d_values;
    /// Where the value of each rank lies.
    std::vector<int> d_places;
    lane_map d_lane_below{};
    lane_map d_lane_above{};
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
        const int lane = d_next & (lanes - 1);
        const span<T> place = d_errors.all() + (d_next - lane);
        overwrite(place.re(), lane, std::real(error));
        if constexpr (is_complex<T>) {
            overwrite(place.im(), lane, error.imag());
        }
        d_next = d_next + 1 == d_length ? 0 : d_next + 1;
        d_count = std::min(d_count + 1, d_length);
    }

    int count() const { return d_count; }

    HWY_INLINE T centre() const {
        if (d_by_median) {
            return as_sample<T>({d_re.median(d_count), is_complex<T> ? d_im.median(d_count) : 0});
        }
        return sum(fold(zeros<T>(),
                        [](pack<T> error, pack<T> total) HWY_ATTR { return total + error; })) /
               float(d_count);
    }

    /// Adds up the window lane by lane, by `total = add(errors, total)`.
    template <class Total, class Add>
    HWY_INLINE Total fold(Total zero, Add add) const {
        const view<T> errors = d_errors.all();
        const int last = (d_count - 1) & -lanes;
        Total total = keep(first_lanes(d_count - last), add(load(errors + last), zero));
        for (int i = 0; i < last; i += lanes) {
            total = add(load(errors + i), total);
        }
        return total;
    }

    void clear() {
        d_count = 0;
        d_next = 0;
        d_re.clear();
        d_im.clear();
    }

private:
    /// By bit operations on the whole vector: a load would stall on a narrow or masked store.
    static HWY_INLINE void overwrite(float* vector, int lane, float value) {
        const vec here =
            hn::VecFromMask(float_tag(), hn::Iota(float_tag(), 0) == splat(float(lane)));
        store(hn::Or(hn::And(here, splat(value)), hn::AndNot(here, load(vector))), vector);
    }

    int d_length;
    bool d_by_median;
    buffer<T> d_errors;
    sorted_values d_re;
    sorted_values d_im;
    int d_count = 0;
    int d_next = 0;
};

} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
