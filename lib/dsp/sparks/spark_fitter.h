// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/hermitian.h"
#include "dsp/sparks/spark_shape.h"

namespace gr::correntropy::dsp {

/// A sample that says nothing, because it was clipped or erased, and what is taken off it.
template <class T>
struct free_sample {
    int index = 0;
    T excess{};
};

/// Sparks that lie close enough to be fitted together.
template <class T>
struct spark_group {
    std::vector<spark<T>> sparks;
    std::vector<free_sample<T>> free;
    std::vector<double> starts; // the times that a fit starts from, if not the sparks' own
    /// The power expected of each size. It keeps sparks that all but coincide from growing to
    /// cancel each other.
    double size_prior = HUGE_VAL;
};

/// Fits the times and sizes of a group to prediction errors, by variable projection: the sizes are
/// solved for exactly, and the times take Gauss-Newton steps.
template <class T>
class spark_fitter {
public:
    using shape = spark_shape<T>;

    explicit spark_fitter(const array_ops<T>& ops) : d_ops(&ops) {}

    /// The lone spark that fits best within a few samples of `anchor`, to a quarter of one.
    spark<T> locate(const shape& whitened, view<T> errors, int anchor);

    /// The two times, to a quarter of a sample, that best explain `present` and the errors from it
    /// to `other`.
    std::array<double, 2> locate_pair(const shape& whitened, view<T> errors,
                                      const spark<T>& present, double other);

    /// `errors` is what the group leaves as it stands, and `level` the background's share of them.
    /// Times stay from `earliest` to `latest`. Returns the energy that the new fit takes away.
    double fit(const shape& whitened, const background<T>& model, view<T> errors, float level,
               std::pair<double, double> limits, spark_group<T>& group);
    /// Whether the last fit leaves little but the background.
    bool is_exact(float level) const {
        return d_ops->energy(d_left.all(), d_count) < 1.5F * level * float(d_count);
    }
    /// Writes what the last fit leaves.
    void commit(span<T> errors) const { (errors + d_first).copy_from(d_left.all(), d_count); }

private:
    using W = wide<T>;

    struct column {
        int first;
        view<T> values;
    };

    void load(const shape& whitened, const background<T>& model, view<T> errors,
              std::pair<double, double>& limits, const spark_group<T>& group);
    void place(const shape& whitened, const spark_group<T>& group);
    W overlap(const column& a, const column& b) const;
    W match(const column& a) const;
    void add_columns(float sign);
    double solve_sizes(int sparks, double ridge);
    double solve_steps(int sparks);

    const array_ops<T>* d_ops;
    const spark_ops<T>* d_loops = &spark_ops<T>::current();
    int d_first = 0; // of the errors that the group can reach
    int d_count = 0;
    buffer<T> d_left, d_waveforms;
    std::vector<column> d_columns, d_slopes;
    hermitian<W> d_gram;
    hermitian<double> d_curvature;
    std::vector<W> d_sizes, d_matches, d_cross;
    std::vector<double> d_steps, d_starts;
};

} // namespace gr::correntropy::dsp
