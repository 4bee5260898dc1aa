// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/sparks/background.h"
#include "dsp/sparks/spark_ops.h"

namespace gr::correntropy::dsp {

/// One spark: the shape, moved and scaled.
template <class T>
struct spark {
    double time = 0; // of the shape's anchor, in samples
    T size{};
    float variance = 0; // of the size
};

/// The radio's response to a spark, as a cubic spline. The knots are closer than the samples,
/// because a radio's filter lets some aliases through.
template <class T>
class spark_shape {
public:
    static constexpr int length = 48; // samples
    static constexpr int lead = 16;   // of them before the anchor
    /// The samples of each waveform that it writes, which leaves room for whitening.
    static constexpr int width = spark_ops<T>::row_length;
    static constexpr int knots_a_sample = 3;
    /// Sample k of a waveform is a mix of four of the knots 3 k - 3 to 3 k + 2, one from each row.
    static constexpr int rows = knots_a_sample + 3;
    static constexpr int knots = knots_a_sample * (length - 1);
    static constexpr int knot_at(int sample, int row) {
        return knots_a_sample * (sample - 1) + row;
    }

    /// How a spark at some time falls on the samples.
    struct placement {
        explicit placement(double time);

        int first; // sample
        int row;   // the first of the four
        std::array<float, 4> weights;
        std::array<float, 4> slopes; // of the weights, by the time
    };

    /// A spark at one of the fractions of a sample that a search tries.
    struct probe {
        double time;
        int first;
        view<T> waveform;
        double energy;
    };
    /// Beside a wide signal the errors of a spark ring at near half the sample rate, so a coarser
    /// search would often start a whole cycle out.
    static constexpr int phases = 4;

    explicit spark_shape(const array_ops<T>& ops) : d_ops(&ops), d_rows(rows * width) {}

    void set_knots(const std::vector<wide<T>>& values);
    /// Becomes the prediction errors that `plain` causes.
    void set_whitened(const spark_shape& plain, const background<T>& model);

    void waveform(const placement& at, span<T> out) const { mix(at.row, at.weights, out); }
    void slope(const placement& at, span<T> out) const { mix(at.row, at.slopes, out); }
    /// Adds `scale` times the spark to `x`.
    void add(const spark<T>& one, float scale, span<T> x) const;

    /// Within half a sample of time 0.
    probe probe_at(int phase) const {
        const double time = probe_time(phase);
        return {time, int(time > 0) - lead, d_probes.all() + phase * width,
                d_probe_energies[phase]};
    }

    float energy() const { return d_energy; }
    /// The power of the largest sample, and how far it lies after the anchor.
    float peak() const { return d_peak; }
    int peak_delay() const { return d_peak_delay; }

private:
    void mix(int row, const std::array<float, 4>& weights, span<T> out) const {
        d_loops->mix_rows(d_rows.all() + row * width, weights, out);
    }
    static double probe_time(int phase) { return (phase + 0.5) / phases - 0.5; }
    void measure();

    const array_ops<T>* d_ops;
    const spark_ops<T>* d_loops = &spark_ops<T>::current();
    buffer<T> d_rows;
    mutable buffer<T> d_work{2 * width};
    buffer<T> d_probes{phases * width};
    std::array<float, phases> d_probe_energies{};
    float d_energy = 0;
    float d_peak = 0;
    int d_peak_delay = 0;
};

} // namespace gr::correntropy::dsp
