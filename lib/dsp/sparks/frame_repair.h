// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/level.h"
#include "dsp/sparks/clip_level.h"
#include "dsp/sparks/error_peaks.h"
#include "dsp/sparks/gap_filler.h"
#include "dsp/sparks/pitch_pulses.h"
#include "dsp/sparks/spark_fitter.h"

namespace gr::correntropy::dsp {

/// Works out what is to be taken off one frame of samples: first the sparks that have the known
/// shape, and then whatever still stands out. Indices count from the frame's first sample.
template <class T>
class frame_repair {
public:
    static constexpr int frame = 256;
    /// Samples that it reads before the frame, and after it.
    static constexpr int history = pitch_pulses<T>::recent;
    static constexpr int look_ahead = 128;
    /// Anything that begins before this is final. The rest is left to the next frame.
    static constexpr int closing = frame + spark_shape<T>::lead;
    /// Sparks are fitted up to here, for the sake of their neighbours.
    static constexpr int searched = frame + 64;

    /// A run of samples that stands out and has no known shape.
    struct hit {
        int first;
        int count;
        int peak;     // its largest sample
        bool filled;  // else it was too small to be told from the signal
        bool unrung;  // one sample explains it
        float height; // its power over the signal's
        float doubt;  // the energy of the error that filling leaves
    };

    struct limits {
        // Over the errors' usual power
        float significance;       // an error's
        float spark_significance; // the energy of a spark's errors
        float gate;               // an error's that is worth a look
        // Over the signal's power
        float least_hit;    // a hit's
        float least_unrung; // a hit's on one sample, which few jumps look like
        float least_height; // that of the sample that a longer hit falls on
        float wanted_share; // of the signal's power, that these count

        bool spare_speech;
        int only_hits_within; // see blanker_role
    };

    explicit frame_repair(const array_ops<T>& ops);

    /// Starts afresh. `erased` lists the samples that are only guesses, in order.
    void load(view<T> samples, std::int64_t position, const std::vector<int>& erased,
              const background<T>& model, const limits& given);
    /// `misfit` is the share of a spark's errors that the shape is expected to leave.
    void fit_sparks(const spark_shape<T>& plain, const spark_shape<T>& whitened, float misfit);
    void fill_hits();

    const std::vector<spark<T>>& sparks() const { return d_sparks; }
    const std::vector<free_sample<T>>& free_samples() const { return d_free; }
    const std::vector<hit>& hits() const { return d_hits; }
    /// What filling took off each sample.
    view<T> filled() const { return d_filled.all() + history; }
    /// The samples without DC and without all that was found, and their errors.
    view<T> cleaned() const { return d_cleaned.all() + history; }
    view<T> errors() const { return d_errors.all() + history; }
    /// Of the louder side of `index`, which is what spares the edges of bursts.
    float signal_power(int index) const;

private:
    static constexpr int end = frame + look_ahead;

    span<T> own(buffer<T>& values) { return values.all() + history; }
    float error_level(int index) const;
    float expected_misfit(int index, float share) const;
    void fill_erased(const std::vector<int>& erased);
    void take_off(int first, int count);
    void gather_group(double time);
    void store_group();
    double fit_group(const spark_shape<T>& whitened, float level);
    void drop_failures(const spark_shape<T>& plain, const spark_shape<T>& whitened);
    bool is_tall(int first, int count, float signal) const;
    std::optional<int> lone_sample(int peak, float level);
    hit extent(int peak, float level);
    void estimate(hit& found, float level);
    void fit_fill(hit& found, float level, float signal);
    void blank_if_tall(hit& found, float signal);
    bool is_speech(int index);

    const array_ops<T>* d_ops;
    const spark_ops<T>* d_loops = &spark_ops<T>::current();
    const background<T>* d_model = nullptr;
    view<T> d_samples;
    std::int64_t d_position = 0;
    limits d_limits{};
    float d_floor = 0; // the errors' usual power
    bool d_explained = false;

    buffer<T> d_cleaned, d_errors, d_filled, d_work;
    std::vector<spark<T>> d_sparks;
    std::vector<free_sample<T>> d_free;
    std::vector<hit> d_hits;

    spark_group<T> d_group, d_rival;
    std::vector<std::size_t> d_members, d_free_members; // where the group's parts came from
    spark_fitter<T> d_fitter, d_other_fitter;
    gap_filler<T> d_filler;
    clip_level<T> d_clipping;
    pitch_pulses<T> d_speech;
};

} // namespace gr::correntropy::dsp
