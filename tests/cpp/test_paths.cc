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
    int rows;
    int samples = count * rows;
    band_matrix band;
    buffer<cfloat> values{samples + 2 * max_lanes};
    buffer<float> precisions{values.size()};
    std::vector<buffer<cfloat>> gains{paths, values};
    buffer<cfloat> pulses{paths * length * rows};

    changing_channel(int taps, int samples_a_symbol) : length(taps), rows(samples_a_symbol) {
        band.clear(length, count);
        const std::vector<cfloat> random = gaussian<cfloat>(4 * samples + pulses.size(), 3);
        auto next = random.begin();
        for (int n = 0; n < samples; ++n) {
            values.set(n, *next++);
            precisions.set(n, power(*next++));
            gains[0].set(n, *next++);
            gains[1].set(n, *next++);
        }
        for (int n = 0; n < pulses.size(); ++n) {
            pulses.set(n, *next++);
        }
    }

    /// What symbol k puts into sample n.
    std::complex<double> tap(int n, int k) const {
        const int lag = n - k * rows;
        return lag < 0 || lag >= length * rows
                   ? 0
                   : gains[0][n] * pulses[lag * paths] + gains[1][n] * pulses[lag * paths + 1];
    }

    /// The symbols' means if they are Gaussian, and those before the first are 0.
    std::vector<cfloat> dense_means() const {
        std::vector<std::complex<double>> normal(std::size_t(count) * count);
        std::vector<std::complex<double>> sums(count);
        for (int k = 0; k < count; ++k) {
            normal[k * count + k] = 1;
            for (int n = 0; n < samples; ++n) {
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
        ops.add({samples - rows,
                 rows,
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
            for (const int rows : {1, 2}) {
                changing_channel channel(length, rows);
                CHECK(distance_db(channel.banded_means(), channel.dense_means()) < -70);
            }
        }
    });
}
