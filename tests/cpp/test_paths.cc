// SPDX-License-Identifier: GPL-3.0-or-later
// The banded factor of a channel that changes, against a dense solve, on every instruction set.
#include "dsp/core/positive_solver.h"
#include "dsp/core/sample_store.h"
#include "dsp/paths/band_matrix.h"
#include "signals.h"

using namespace gr::correntropy::dsp;

namespace {

/// Random samples, precisions and paths, and the normal equations that they make.
struct changing_channel {
    static constexpr int count = 40;
    static constexpr int paths = 2;

    int length;
    band_matrix band;
    buffer<cfloat> values{count};
    buffer<float> precisions{count};
    std::vector<buffer<cfloat>> gains{paths, buffer<cfloat>(count)};
    buffer<cfloat> pulses;

    explicit changing_channel(int taps) : length(taps) {
        band.clear(length, count);
        pulses = buffer<cfloat>(paths * band.stride);
        const std::vector<cfloat> random = gaussian<cfloat>(4 * count + paths * length, 3);
        auto next = random.begin();
        for (int n = 0; n < count; ++n) {
            values.set(n, *next++);
            precisions.set(n, power(*next++));
            gains[0].set(n, *next++);
            gains[1].set(n, *next++);
        }
        for (int d = 0; d < length; ++d) {
            pulses.set(d, *next++);
            pulses.set(band.stride + d, *next++);
        }
    }

    /// What symbol k puts into sample n.
    std::complex<double> tap(int n, int k) const {
        const int d = n - k;
        return d < 0 || d >= length
                   ? 0
                   : gains[0][n] * pulses[d] + gains[1][n] * pulses[band.stride + d];
    }

    /// The symbols' means if they are Gaussian, and those before the first are 0.
    std::vector<cfloat> dense_means() const {
        std::vector<std::complex<double>> normal(std::size_t(count) * count);
        std::vector<std::complex<double>> sums(count);
        for (int k = 0; k < count; ++k) {
            normal[k * count + k] = 1;
            for (int n = 0; n < count; ++n) {
                const std::complex<double> weighted = std::conj(tap(n, k)) * double(precisions[n]);
                sums[k] += weighted * std::complex<double>(values[n]);
                for (int j = 0; j <= k; ++j) {
                    normal[j * count + k] += weighted * tap(n, j);
                }
            }
        }
        solve_positive(normal.data(), count, sums.data(), 1);
        return {sums.begin(), sums.end()};
    }

    std::vector<cfloat> banded_means() {
        const band_ops<cfloat>& ops = band_ops<cfloat>::current();
        ops.add({count - 1,
                 1,
                 values.all(),
                 precisions.all(),
                 {gains[0].all(), gains[1].all()},
                 pulses.all(),
                 0},
                band);
        ops.eliminate(std::vector<cfloat>(count, erased_sample<cfloat>).data(), band);
        std::vector<cfloat> means(count);
        for (int k = 0; k < count; ++k) {
            const view<cfloat> row = band.row(count - 1 - k);
            cfloat sum = band.sums[count - 1 - k];
            for (int d = 1; d <= std::min(k, length - 1); ++d) {
                sum -= row[d] * means[k - d];
            }
            means[k] = sum / (row[0].real() + 1);
        }
        return means;
    }
};

} // namespace

TEST_CASE("feeding back through the banded factor solves the normal equations") {
    on_every_target([] {
        for (const int length : {1, 5, 16, 19}) {
            CAPTURE(length);
            changing_channel channel(length);
            CHECK(distance_db(channel.banded_means(), channel.dense_means()) < -70);
        }
    });
}
