// SPDX-License-Identifier: GPL-3.0-or-later
// The loops that run on raw samples, on every instruction set, against plain references.
#include "raw_signals.h"

using namespace gr::correntropy::dsp;

namespace {

constexpr int counts[] = {1, 15, 16, 67, 2500};
constexpr cfloat untouched{7, 7};

/// `run(in, count, out)` must give `reference(in, k)`, and write no further.
template <class Run, class Reference>
void check_against(Run run, Reference reference) {
    on_every_target([&] {
        for (const int count : counts) {
            CAPTURE(count);
            const std::vector<cfloat> in = gaussian<cfloat>(3 * count + 64, count);
            std::vector<cfloat> out(count + 1, untouched);
            std::vector<cfloat> expected = out;
            run(in.data(), count, out.data());
            for (int k = 0; k < count; ++k) {
                expected[k] = reference(in.data(), k);
            }
            CHECK(distance_db(out, expected) < -85);
        }
    });
}

} // namespace

TEST_CASE("mixing and adding a tone follow a chirp") {
    const stream_ops::chirp law{0.3, -0.21, 3e-5};
    const auto at = [&](int k) { return phasor(law.phase + law.step * k + law.bend * k * k / 2); };
    check_against([&](auto in, int count, auto out) { stream_ops::mix(in, count, law, out); },
                  [&](auto in, int k) { return in[k] * at(k); });
    check_against(
        [&](auto, int count, auto out) {
            stream_ops::add_tone({0, 1}, law, count, out);
        },
        [&](auto, int k) { return untouched + cfloat(0, 1) * at(k); });
}

TEST_CASE("a scaled signal is added") {
    const cfloat gain{0.3F, -2};
    check_against(
        [&](auto in, int count, auto out) { stream_ops::add_scaled(in, count, gain, out); },
        [&](auto in, int k) { return untouched + gain * in[k]; });
}

TEST_CASE("the mirror image is added") {
    const cfloat share{0.1F, -0.2F};
    check_against(
        [&](auto in, int count, auto out) { stream_ops::add_mirror(in, count, share, out); },
        [&](auto in, int k) { return in[k] + share * std::conj(in[k]); });
}

TEST_CASE_TEMPLATE("unusable samples are admitted as zeros", T, float, cfloat) {
    on_every_target([] {
        std::vector<T> in = gaussian<T>(37, 1);
        std::vector<cfloat> expected(in.begin(), in.end());
        in[0] = NAN;
        in[17] = -INFINITY;
        in[36] = 1e38F;
        expected[0] = expected[17] = expected[36] = 0;
        std::vector<cfloat> out(in.size());
        CHECK(stream_ops::admit(in.data(), 37, out.data()) == 3);
        CHECK(out == expected);
    });
}

TEST_CASE("the half-band loop is its formula") {
    const std::vector<float> taps = {0.3F, -0.1F, 0.02F};
    check_against([&](auto in, int count,
                      auto out) { stream_ops::halfband(in, in + 9, taps.data(), 3, count, out); },
                  [&](auto in, int m) {
                      cfloat sum = in[m] / 2.0F;
                      for (int j = 0; j < 3; ++j) {
                          sum += taps[j] * (in[9 + m + 3 + j] + in[9 + m + 2 - j]);
                      }
                      return sum;
                  });
}

TEST_CASE("interpolation picks the filter for each fraction") {
    constexpr int phases = 4;
    constexpr double start = 0.3125;
    constexpr double step = 2.375;
    for (const int length : {8, 24}) {
        const std::vector<float> taps = gaussian<float>(phases * length, 3);
        std::vector<float> doubled;
        for (const float tap : taps) {
            doubled.insert(doubled.end(), 2, tap);
        }
        check_against(
            [&](auto in, int count, auto out) {
                stream_ops::interpolate(in, {doubled.data(), phases, length}, start, step, count,
                                        out);
            },
            [&](auto in, int k) {
                const int fine = int((start + k * step) * phases);
                cfloat sum = 0;
                for (int j = 0; j < length; ++j) {
                    sum += taps[fine % phases * length + j] * in[fine / phases + j];
                }
                return sum;
            });
    }
}
