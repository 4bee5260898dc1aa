// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/sparks/spark_fitter.h"

#include <deque>
#include <functional>
#include <optional>

namespace gr::correntropy::dsp {

/// Learns the sparks' shape from a bank of recent ones, by fitting in turn each spark to the shape
/// and the shape to all of them.
///
/// Within a signal's band the shape is measured through that signal, and so only slowly. A receiver
/// that has decided the symbols can teach it there, with nothing but the noise in the way.
template <class T>
class shape_learner {
public:
    using shape = spark_shape<T>;
    using W = wide<T>;

    /// The samples that are kept of each spark, and where its anchor lies among them.
    static constexpr int kept = 96;
    static constexpr int anchor = 36;

    /// A measurement of the kept samples that does not hold the signal.
    struct lesson {
        /// The inverse covariance at each lag from 0, and it times the spark that is still there.
        std::vector<W> precision;
        std::vector<W> blame;
    };

    struct example {
        std::int64_t first; // in the stream
        buffer<T> samples;  // without DC and without any other spark
        buffer<T> removed;  // what was taken off them for this one
        bool whole;         // none of it was clipped or erased
        spark<T> fit{};
        float error = 0;  // the energy of the errors that the fit leaves
        float misfit = 1; // that beyond the background's, as a share of the spark's own
        std::optional<lesson> taught{};
    };

    explicit shape_learner(const array_ops<T>& ops);

    /// Whether most sparks have shown the shape.
    bool knows_shape() const;
    const shape& known() const { return d_shape; }
    /// The share of a new spark's errors that the shape leaves.
    float misfit() const { return d_misfit; }

    /// Counts a spark, and says whether it should be added. One that took several fits may be the
    /// first of a new shape.
    bool wants_example(bool is_simple);
    /// `level` is the usual power of the model's errors.
    void add(example fresh, const background<T>& model, float level);
    /// Counts a hit on one sample against the shape, since filling it in does better.
    void add_unrung() { judge(1); }
    /// Fits the shape again if enough is new. True if it did.
    bool update(const background<T>& model, float level);

    bool wants_lessons() const;
    /// Offers each example that has had no lesson, by its first sample and what was removed.
    void teach(const std::function<std::optional<lesson>(std::int64_t, view<T>)>& teacher);
    /// Brings the examples from sample `first` to `end` up to the present shape. `amend` gets each
    /// one's first sample, and what is to be added to the stream from there.
    void revise(std::int64_t first, std::int64_t end,
                const std::function<void(std::int64_t, view<T>)>& amend);

private:
    void judge(float misfit);
    void refit(example& one, const background<T>& model, float level, bool search);
    void seed(const background<T>& model, float level);
    void solve(const background<T>& model, float level, std::size_t first);
    void gather(const example& one, const std::vector<W>& blame, const std::vector<W>& precision,
                double weight);
    void add_data(int first, int count);
    void add_prior(int first, int count);
    float median_of(float example::*figure, std::size_t first = 0) const;

    const array_ops<T>* d_ops;
    shape d_shape, d_whitened;
    std::vector<W> d_knots;
    std::vector<double> d_envelope; // the power that is expected of each knot
    std::deque<example> d_bank;
    std::deque<float> d_misfits; // of the last examples, before they were learned from
    float d_misfit = 1;
    int d_skipped = 0;
    int d_fresh = 0;   // examples since the last update
    int d_lessons = 0; // the same
    int d_since_seed = 0;
    int d_patience;
    float d_typical_error = 0;
    float d_typical_misfit = 1;
    int d_strangers = 0; // examples in a row that fitted far worse than that
    /// The examples that begin in this range of samples were removed with an earlier shape.
    std::pair<std::int64_t, std::int64_t> d_outdated;

    spark_fitter<T> d_fitter;
    spark_group<T> d_group;
    buffer<T> d_errors, d_work;
    std::vector<W> d_products; // by two rows and a lag
    hermitian<W> d_normal;
};

} // namespace gr::correntropy::dsp
