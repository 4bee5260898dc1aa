// SPDX-License-Identifier: GPL-3.0-or-later
// Each of array_ops' loops against a plain one, on every target.
#include "dsp/simd/array_ops.h"
#include "signals.h"

#include <limits>

using namespace gr::correntropy;
using namespace gr::correntropy::dsp;

namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
/// More than any test reads, so that a loop that runs on finds samples there and not zeros.
constexpr int room = 400;

template <class T>
buffer<T> noise(unsigned seed) {
    buffer<T> values(room);
    const std::vector<T> samples = gaussian<T>(room, seed);
    for (int k = 0; k < room; ++k) {
        values.set(k, samples[k]);
    }
    return values;
}

template <class Term>
auto total(int count, Term term) {
    decltype(term(0)) sum{};
    for (int k = 0; k < count; ++k) {
        sum += term(k);
    }
    return sum;
}

template <class T>
bool near(T got, T wanted) {
    return std::abs(got - wanted) <= 2e-5F * (1 + std::abs(wanted));
}

template <class Values, class Wanted>
int mismatches(const Values& got, int count, Wanted wanted_at) {
    return total(count, [&](int k) { return int(!near(got[k], wanted_at(k))); });
}

/// Two unaligned inputs, and an output that starts as `before`.
template <class T>
struct trial {
    const array_ops<T>& ops;
    int count;
    view<T> a;
    view<T> b;
    view<T> before;
    span<T> out;
};

/// The counts end inside and at the edge of a vector, and reach each size of correlate's tiles.
template <class T, class Check>
void in_every_trial(Check check) {
    const buffer<T> a = noise<T>(1);
    const buffer<T> b = noise<T>(2);
    const buffer<T> before = noise<T>(3);
    on_every_target([&] {
        for (const int count : {0, 1, 3, 4, 7, 8, 15, 16, 17, 33, 48, 49, 64, 101}) {
            CAPTURE(count);
            buffer<T> out = before;
            check(trial<T>{array_ops<T>::current(), count, a.all() + 1, b.all() + 3, before.all(),
                           out.all()});
        }
    });
}

template <class T>
const T gain = as_sample<T>({0.7F, -1.3F});
template <class T>
const T offset = as_sample<T>({-0.4F, 0.2F});

} // namespace

TEST_CASE_TEMPLATE("split marks what is unusable, and writes no further", T, float, cfloat) {
    const std::vector<T> bad{not_a_number, -std::numeric_limits<float>::infinity(),
                             as_sample<T>({dsp::is_complex<T> ? 0 : 2e15F, 2e15F})};
    in_every_trial<T>([&](trial<T> t) {
        std::vector<T> in = gaussian<T>(t.count, 4);
        for (int k = 0; k < t.count; k += 5) {
            in[k] = bad[k % 3];
        }
        CHECK(t.ops.split(in.data(), t.count, t.out) == (t.count + 4) / 5);
        CHECK(total(room, [&](int k) {
                  if (k >= t.count) {
                      return int(t.out[k] == t.before[k]);
                  }
                  return int(k % 5 == 0 ? std::isnan(std::real(t.out[k])) : t.out[k] == in[k]);
              }) == room);
    });
}

TEST_CASE_TEMPLATE("the joins write exactly their count", T, float, cfloat) {
    in_every_trial<T>([](trial<T> t) {
        std::vector<T> out(room, T(9));
        t.ops.join(t.a, t.count, 3, offset<T>, out.data());
        CHECK(mismatches(out, room, [&](int k) {
                  return k < t.count ? t.a[k] * 3.0F + offset<T> : T(9);
              }) == 0);
        t.ops.join_difference(t.a, t.b, t.count, out.data());
        CHECK(mismatches(out, room, [&](int k) { return k < t.count ? t.a[k] - t.b[k] : T(9); }) ==
              0);
    });
}

TEST_CASE_TEMPLATE("moments and normalise leave out NaN and outliers", T, float, cfloat) {
    buffer<T> x = noise<T>(5);
    x.set(2, not_a_number);
    const auto inside = [&](int k) { return power(x[k] - offset<T>) <= 1.5F; };
    const auto kept = [&](int k) { return inside(k) ? x[k] - offset<T> : T{}; };
    in_every_trial<T>([&](trial<T> t) {
        const int count_inside = total(t.count, [&](int k) { return int(inside(k)); });
        float largest = 0;
        for (int k = 0; k < t.count; ++k) {
            largest = std::max(largest, power(kept(k)));
        }
        const moment_sums<T> sums = t.ops.moments(x.all(), t.count, offset<T>, 1.5F);
        CHECK(sums.count == count_inside);
        CHECK(near(sums.first, total(t.count, kept)));
        CHECK(near(sums.second, total(t.count, [&](int k) { return power(kept(k)); })));
        CHECK(near(sums.largest, largest));

        buffer<float> zeroed(room);
        CHECK(t.ops.normalise(x.all(), t.count, offset<T>, 2, 6, t.out, zeroed.all()) ==
              t.count - count_inside);
        CHECK(mismatches(t.out, t.count, [&](int k) { return 2.0F * kept(k); }) == 0);
        CHECK(mismatches(zeroed, t.count, [&](int k) { return float(!inside(k)); }) == 0);
    });
}

TEST_CASE_TEMPLATE("filter and gradient add sliding products", T, float, cfloat) {
    for (const int length : {1, 4, 11}) {
        in_every_trial<T>([&](trial<T> t) {
            t.ops.filter(t.a, t.b, length, t.out, t.count);
            CHECK(mismatches(t.out, t.count, [&](int i) {
                      return t.before[i] +
                             total(length, [&](int j) { return t.b[j] * t.a[i + j]; });
                  }) == 0);
        });
        in_every_trial<T>([&](trial<T> t) {
            t.ops.gradient(t.a, t.b, length, t.out, t.count);
            CHECK(mismatches(t.out, t.count, [&](int j) {
                      return t.before[j] +
                             total(length, [&](int i) { return t.b[i] * conjugate(t.a[i + j]); });
                  }) == 0);
        });
    }
}

TEST_CASE_TEMPLATE("the loops that go sample by sample", T, float, cfloat) {
    in_every_trial<T>([](trial<T> t) {
        t.ops.fill(gain<T>, t.out, t.count);
        CHECK(mismatches(t.out, t.count, [](int /*k*/) { return gain<T>; }) == 0);
        t.ops.phasors(1, -0.3F, t.out, t.count);
        CHECK(mismatches(t.out, t.count, [](int k) {
                  return dsp::is_complex<T> ? as_sample<T>(std::polar(1.0F, 1 - 0.3F * float(k)))
                                            : T(1);
              }) == 0);
        t.ops.multiply(t.a, t.b, t.out, t.count);
        CHECK(mismatches(t.out, t.count, [&](int k) { return t.a[k] * t.b[k]; }) == 0);
        t.ops.scale(gain<T>, t.a, t.out, t.count);
        CHECK(mismatches(t.out, t.count, [&](int k) { return gain<T> * t.a[k]; }) == 0);
        t.ops.combine(gain<T>, t.a, offset<T>, t.b, t.out, t.count);
        CHECK(mismatches(t.out, t.count,
                         [&](int k) { return gain<T> * t.a[k] + offset<T> * t.b[k]; }) == 0);
    });
}

TEST_CASE_TEMPLATE("add_columns weights each column by its slot", T, float, cfloat) {
    const std::vector<int> slots{5, 0, 2};
    in_every_trial<T>([&](trial<T> t) {
        t.ops.add_columns(t.a, t.b, slots, t.out, t.count);
        CHECK(mismatches(t.out, t.count, [&](int k) {
                  return t.before[k] +
                         total(3, [&](int n) { return t.b[slots[n]] * t.a[n * t.count + k]; });
              }) == 0);
    });
}

TEST_CASE_TEMPLATE("sums stop at their count, even before NaN", T, float, cfloat) {
    in_every_trial<T>([](trial<T> t) {
        t.out.set(t.count, not_a_number);
        const view<T> x = t.out;
        CHECK(near(t.ops.dot(x, t.b, t.count),
                   total(t.count, [&](int k) { return x[k] * conjugate(t.b[k]); })));
        CHECK(near(t.ops.energy(x, t.count), total(t.count, [&](int k) { return power(x[k]); })));
        CHECK(near(t.ops.energy_of_difference(x, t.b, t.count),
                   total(t.count, [&](int k) { return power(x[k] - t.b[k]); })));
        CHECK(t.ops.count_within(x, t.count + 1, 1) ==
              total(t.count, [&](int k) { return int(power(x[k]) <= 1); }));
    });
}

TEST_CASE("find_above and count_below") {
    in_every_trial<float>([](trial<float> t) {
        for (const float limit : {-5.0F, 0.0F, 1.8F, 5.0F}) {
            int first = 0;
            while (first < t.count && t.a[first] <= limit) {
                ++first;
            }
            CHECK(t.ops.find_above(t.a, t.count, limit) == first);
            CHECK(t.ops.count_below(t.a, t.count, limit) ==
                  total(t.count, [&](int k) { return int(t.a[k] < limit); }));
        }
    });
}
