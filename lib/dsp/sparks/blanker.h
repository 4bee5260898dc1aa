// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/core/sliding_buffer.h"
#include "dsp/sparks/frame_repair.h"
#include "dsp/sparks/scar.h"
#include "dsp/sparks/shape_learner.h"

namespace gr::correntropy::dsp {

struct blanker_role {
    /// A receiver's input holds no speech, and the receiver collects the scars.
    bool in_receiver = false;
    /// If over 0, it fills hits of up to so many samples, and leaves all else to a later stage.
    int only_hits_within = 0;
    /// Where the wanted signal lies, in cycles a sample. Sparks that a neighbour dwarfs still
    /// count.
    double band_centre = 0;
    double band_width = 1;
};

/// The scheduler-free impulse_blanker. It runs frame_repair on the frames whose prediction errors
/// call for it, and keeps the background and the sparks' shape up to date.
template <class T>
class blanker {
public:
    static constexpr int frame = frame_repair<T>::frame;
    static constexpr int delay = frame + frame_repair<T>::look_ahead;

    explicit blanker(std::optional<double> threshold, blanker_role role = {});

    void process(const T* in, std::size_t count, T* out);
    /// Writes the `delay` outputs that are still to come if the stream ends here.
    void peek(T* out) const { blanker(*this).finish(out); }
    /// Ends the stream, and returns how many outputs it still held. The shape stays.
    std::size_t flush(T* out);

    void set_threshold(std::optional<double> threshold);
    double threshold() const { return d_threshold; }
    void reset();
    std::uint64_t blanked_samples() const { return d_blanked; }
    std::uint64_t erased_samples() const { return d_erased; }

    /// Before any input: goes on from what `earlier` has learned of the sparks.
    void inherit(const blanker& earlier);
    /// Inputs so far, over all streams. Scars and the learner's examples are placed by this count.
    std::int64_t taken() const { return d_origin + d_taken; }
    /// The DC, as it was before the last frames that were not quiet.
    T mean() const { return d_steady_mean; }
    std::vector<scar>& scars() { return d_scars; }
    /// Of all the samples repaired since it was last emptied.
    std::vector<cell_powers>& cells() { return d_cells; }
    shape_learner<T>& learner() { return d_learner; }
    const shape_learner<T>& learner() const { return d_learner; }
    /// Has the learner fit its shape, if that is due.
    void update_shape();

private:
    using repair = frame_repair<T>;

    void begin_stream();
    void finish(T* out);
    void next_frame();
    void guess_erased();
    bool is_quiet();
    void find_sparks();
    void subtract();
    void measure_cells(bool quiet);
    void study();
    void study_event(int anchor, float height, bool unrung);
    bool is_sparky() const;
    typename repair::limits limits_now() const;
    span<T> samples() { return d_samples.at(d_offset); }
    std::int64_t position() const { return d_origin + d_frame_start; }

    const array_ops<T>* d_ops;
    blanker_role d_role;
    double d_threshold = 0;

    sliding_buffer<T> d_samples; // repaired in place
    int d_offset = 0;            // of the frame among them
    std::int64_t d_origin = 0;   // inputs of earlier streams
    std::int64_t d_taken = 0;
    std::int64_t d_frame_start = 0;
    std::int64_t d_end = 0; // of the stream
    bool d_has_erased = false;
    std::vector<int> d_guessed; // erased samples, counted from the frame

    background<T> d_model;
    float d_level = 0;       // of the errors when the model last learned
    float d_quiet_level = 0; // the same in the last quiet frame
    T d_steady_mean{};
    bool d_unsettled = true;  // the level has just changed, and may do so again
    float d_wanted_share = 1; // of the power
    int d_model_age = 0;
    repair d_repair;
    shape_learner<T> d_learner;
    spark_shape<T> d_whitened;
    bool d_whitened_is_stale = true;
    float d_evidence = 0; // that what stands out are sparks
    std::int64_t d_eager_until = 0;

    buffer<T> d_errors;
    std::vector<T> d_output;
    std::vector<scar> d_scars;
    std::vector<cell_powers> d_cells;
    std::uint64_t d_blanked = 0;
    std::uint64_t d_erased = 0;
};

} // namespace gr::correntropy::dsp
