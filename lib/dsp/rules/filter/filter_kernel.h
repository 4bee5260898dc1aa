// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/rules/filter/adapter.h"
#include "dsp/rules/filter/fade_watch.h"
#include "dsp/rules/filter/filter_settings.h"
#include "dsp/rules/filter/fixed_filter.h"
#include "dsp/rules/filter/input_guard.h"
#include "dsp/rules/filter/quality_meter.h"
#include "dsp/rules/filter/training_schedule.h"

#include <cstdint>
#include <memory>
#include <vector>

namespace gr::correntropy::dsp {

/// The scheduler-free kernel of `equalizer` and `adaptive_filter`.
///
/// It cuts the stream into segments that are trained, adapted or merely filtered, hands each to
/// the rule's adapter, and starts afresh if the taps diverge.
template <class T>
class filter_kernel {
public:
    filter_kernel(const filter_settings<T>& settings, const correntropy::rule& chosen);
    filter_kernel(const filter_kernel&) = delete;
    filter_kernel& operator=(const filter_kernel&) = delete;
    ~filter_kernel() = default;

    /// Takes `count` samples, and returns how many symbols they completed. An equalizer passes
    /// null for `desired`; `error` may be null. Several references come interleaved, and in whole
    /// sets, with one desired sample for each set.
    std::size_t process(const T* input, const T* desired, std::size_t count, T* output, T* error);

    /// Writes the outputs that are still to come if the stream ends after `count` more samples,
    /// too few to complete a symbol, and returns how many there are. It changes nothing.
    std::size_t peek(const T* input, int count, T* output) const;
    /// Lets go of the input held. All that was learned stays.
    void end_stream();
    /// Whether there is input that no end_stream() has followed.
    bool streaming() const { return d_streaming; }

    /// Marks the sample, counted from the next one to be processed, where the main path of the
    /// first training symbol arrives.
    void start_training(std::int64_t samples_ahead);

    /// With its derived parameters filled in.
    const correntropy::rule& rule() const { return d_rule; }
    /// As it was given.
    const correntropy::rule& given_rule() const { return d_given_rule; }
    void set_rule(const correntropy::rule& chosen);
    kernel_reading<T> reading() const { return d_adapter->reading(); }

    std::vector<T> taps() const { return section(0, d_frame.forward_taps); }
    std::vector<T> feedback() const { return section(d_frame.forward_taps, d_frame.feedback_taps); }
    void set_taps(const std::vector<T>& taps);
    void set_feedback(const std::vector<T>& taps);

    void freeze(bool frozen) { d_frozen = frozen; }
    bool frozen() const { return d_frozen; }
    void reset();

    int delay() const { return d_settings.points ? d_frame.forward_taps / 2 / d_frame.sps : 0; }
    double mer() const { return d_meter.measure().mer; }
    bool locked() const { return d_meter.measure().locked; }
    std::uint64_t erased_samples() const { return d_guard.erased_samples(); }
    std::uint64_t restarts() const { return d_restarts; }

private:
    const constellation<T>* points() const {
        return d_settings.points ? &*d_settings.points : nullptr;
    }
    input_guard<T> new_guard() const {
        return {d_ops, d_settings.forward_taps(), d_settings.stride(), points() != nullptr};
    }

    void read(const T* input, const T* desired, int count);
    void run_segment(int limit);
    bool adapts_untrained(std::int64_t position, std::int64_t& until);
    void hand_over(adapter<T>* next);
    void end_frame();
    void follow_fades();

    bool taps_may_move() const { return d_running != nullptr && !d_frozen; }
    int first_diverged(segment run) const;
    bool taps_ran_away() const;
    void restart(int symbol);
    void start_afresh(int symbol);
    void set_first_taps(span<T> weights) const;

    buffer<T> present_weights() const;
    std::vector<T> section(int first, int count) const;
    int place_in_section(int first, int count, int index) const;
    void set_section(int first, const std::vector<T>& taps);

    filter_settings<T> d_settings;
    correntropy::rule d_given_rule;
    correntropy::rule d_rule;
    frame<T> d_frame;
    const array_ops<T>& d_ops = array_ops<T>::current();
    fixed_filter d_fixed_filter;
    std::unique_ptr<adapter<T>> d_adapter;
    /// Set where a blind rule has a training sequence.
    std::unique_ptr<adapter<T>> d_trainer;
    /// The adapter that ran the last segment; null if that was left to the fixed filter.
    adapter<T>* d_running = nullptr;

    input_guard<T> d_guard;
    fade_watch d_fade;
    training_schedule<T> d_training;
    quality_meter<T> d_meter;

    /// The stream position of the frame's first symbol.
    std::int64_t d_frame_start = 0;
    int d_samples_read = 0;
    int d_next_symbol = 0;
    bool d_streaming = false;
    bool d_frozen = false;
    std::uint64_t d_restarts = 0;
};

} // namespace gr::correntropy::dsp
