// SPDX-License-Identifier: GPL-3.0-or-later
// The arithmetic on single vectors against that on single samples, on every target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "test_packs.cc"
#include "dsp/simd/targets.h"
#include "signals.h"

#include <array>
#include <numeric>

#include <hwy/foreach_target.h>

#include "dsp/simd/broadcast-inl.h"
#include "dsp/simd/correlate-inl.h"
#include "dsp/simd/exp2-inl.h"
#include "dsp/simd/slicer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::correntropy::dsp::HWY_NAMESPACE {
namespace {

/// Whether each lane is `wanted_at(lane)`, to within a share of that.
template <class Pack, class Wanted>
bool holds(Pack got, Wanted wanted_at, float tolerance = 1e-5F) {
    std::array<decltype(first_lane(got)), lanes> values{};
    store(got, values.data());
    bool all = true;
    for (int i = 0; i < lanes; ++i) {
        all = all && std::abs(values[i] - wanted_at(i)) <= tolerance * std::abs(wanted_at(i));
    }
    return all;
}

template <class T>
void check_arithmetic() {
    const std::vector<T> a = gaussian<T>(lanes, 1);
    const std::vector<T> b = gaussian<T>(lanes, 2);
    const std::vector<float> r = gaussian<float>(lanes, 3);
    const T c = as_sample<T>({20, -9});
    const pack<T> x = load(a.data());
    const pack<T> y = load(b.data());
    CHECK(holds(x + y, [&](int i) { return a[i] + b[i]; }));
    CHECK(holds(x - y, [&](int i) { return a[i] - b[i]; }));
    CHECK(holds(x * y, [&](int i) { return a[i] * b[i]; }));
    CHECK(holds(x * load(r.data()), [&](int i) { return a[i] * r[i]; }));
    CHECK(holds(mul_add(x, y, splat(c)), [&](int i) { return a[i] * b[i] + c; }));
    CHECK(holds(mul_add(x, load(r.data()), splat(c)), [&](int i) { return a[i] * r[i] + c; }));
    CHECK(holds(mul_conj_add(x, y, splat(c)), [&](int i) { return a[i] * conjugate(b[i]) + c; }));
    CHECK(holds(conjugate(x), [&](int i) { return conjugate(a[i]); }));
    CHECK(holds(power(x), [&](int i) { return power(a[i]); }));
}

template <class T>
void check_lanes() {
    std::vector<T> a = gaussian<T>(lanes, 1);
    const pack<T> x = load(a.data());
    buffer<T> apart(lanes);
    store(x, apart.all());
    CHECK(holds(
        x, [&](int i) { return apart[i]; }, 0));
    CHECK(holds(
        load(apart.all()), [&](int i) { return a[i]; }, 0));
    CHECK(holds(
        reversed(x), [&](int i) { return a[lanes - 1 - i]; }, 0));
    CHECK(holds(
        splat_at(apart.all(), lanes - 1), [&](int /*i*/) { return a.back(); }, 0));
    CHECK(first_lane(x) == a.front());

    const T total = std::accumulate(a.begin(), a.end(), T{});
    CHECK(std::abs(sum(x) - total) < 1e-5F);
    CHECK(holds(splat_sum(x), [&](int /*i*/) { return total; }));
    for (int count = -1; count <= lanes + 1; ++count) {
        const mask first = first_lanes(count);
        CHECK(count_true(first) == std::clamp(count, 0, lanes));
        CHECK(any_true(first) == (count > 0));
        CHECK(holds(
            keep(first, x), [&](int i) { return i < count ? a[i] : T{}; }, 0));
        CHECK(holds(
            select(first, splat(T(7)), x), [&](int i) { return i < count ? T(7) : a[i]; }, 0));
    }
    for (const float bad : {std::nanf(""), 2e15F}) {
        a.back() = bad;
        CHECK(count_true(usable(load(a.data()))) == lanes - 1);
    }
}

void check_extremes() {
    const std::vector<float> a = gaussian<float>(lanes, 1);
    CHECK(least(load(a.data())) == *std::min_element(a.begin(), a.end()));
    CHECK(greatest(load(a.data())) == *std::max_element(a.begin(), a.end()));
}

void check_exp2() {
    int wrong = 0;
    for (int step = 0; step < 2000; ++step) {
        std::array<float, lanes> p{};
        for (int i = 0; i < lanes; ++i) {
            p[i] = -140 + 0.1297F * float(step) + 0.007F * float(i);
        }
        const auto exact = [&](int i) { return std::exp2(std::max(p[i], lowest_power)); };
        const auto scaled = [&](int i) {
            return p[i] > lowest_power ? cfloat(3e6F, -4e6F) * exact(i) : cfloat{};
        };
        wrong += int(!holds(exp2(load(p.data())), exact, 4e-6F));
        wrong += int(p.back() <= 0 &&
                     !holds(times_exp2(splat(cfloat(3e6F, -4e6F)), load(p.data())), scaled, 4e-6F));
    }
    CHECK(wrong == 0);
    CHECK(std::exp2(gaussian_factor(3) * 9) == doctest::Approx(std::exp(-0.5)));
}

template <class T>
void check_slicer(const std::vector<cfloat>& listed) {
    const constellation<T> points(listed);
    const slicer<T> slice(points);
    const std::vector<T> y = gaussian<T>(256, 1, 1.5F * points.peak());
    for (int k = 0; k < 256; k += lanes) {
        CHECK(holds(slice(load(&y[k])), [&](int i) {
            return *std::min_element(points.points().begin(), points.points().end(), [&](T a, T b) {
                return power(a - y[k + i]) < power(b - y[k + i]);
            });
        }));
    }
}

/// array_ops reaches only a stride of 1.
template <class T>
void check_strides() {
    constexpr int middle = 20;
    const std::vector<T> a = gaussian<T>(2 * middle + lanes, 1);
    buffer<T> x(int(a.size()));
    for (int k = 0; k < x.size(); ++k) {
        x.set(k, a[k]);
    }
    for (const int stride : {-1, 3}) {
        buffer<T> out(lanes);
        correlate<false>(x.all() + middle, x.all(), 6, out.all(), lanes, stride);
        CHECK(holds(
            load(out.all()),
            [&](int i) {
                T total{};
                for (int j = 0; j < 6; ++j) {
                    total += a[j] * a[middle + i + j * stride];
                }
                return total;
            },
            1e-4F));
    }
}

void check_packs() {
    check_arithmetic<float>();
    check_arithmetic<cfloat>();
    check_lanes<float>();
    check_lanes<cfloat>();
    check_extremes();
    check_exp2();
    check_slicer<float>(constellation_points("8pam"));
    check_slicer<float>({-2, 0.5F, 1});
    check_slicer<cfloat>(constellation_points("64qam"));
    check_slicer<cfloat>(constellation_points("16apsk"));
    check_strides<float>();
    check_strides<cfloat>();
}

} // namespace
} // namespace gr::correntropy::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::correntropy::dsp {

HWY_EXPORT(check_packs);

TEST_CASE("a pack computes what each of its samples would") {
    on_every_target([] { HWY_DYNAMIC_DISPATCH(check_packs)(); });
}

} // namespace gr::correntropy::dsp
#endif
