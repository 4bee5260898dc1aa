// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/spark_feedback.h"

#include <cstdint>
#include <deque>

namespace gr::correntropy::dsp {

/// What the removal of a spark or of noise is expected to have left, within one symbol.
struct blemish {
    double time;
    float power; // of its area, in the samples' unit times symbols
    bool is_noise = false;
};

/// The tuner's recent output. It remembers how the tuner was set, so any part can be read again
/// with any tuning, as if the tuner had not been there.
class baseband {
public:
    /// Frequencies this far from the tuner's centre come through it unharmed.
    static constexpr double half_band = 1.6;

    /// `sps` samples a nominal symbol. `narrowed` if the tuner filters.
    baseband(double sps, bool narrowed) : d_sps(sps), d_narrowed(narrowed) {}

    double sps() const { return d_sps; }
    /// The time of the next sample.
    double head() const { return double(end()) / d_sps; }
    /// The times that are held.
    interval held() const { return {double(d_first) / d_sps, head()}; }
    /// The input's DC, or its alias nearest to `frequency`. None if the tuner stops it there.
    std::optional<oscillator> dc_near(double frequency) const;

    /// Of the input as it was before the tuner, over the part of `when` that is held.
    cfloat mean(interval when) const;

    /// Drops all samples. The next is at the epoch of `mixer`.
    void restart(const oscillator& mixer);
    /// Room for the next samples.
    cfloat* extend(int count);
    /// Adds a sample that was taken at `sps`, and has been mixed down, as a decimator would have.
    void amend(double time, double sps, cfloat change);
    /// The time until which that can be done in full.
    double amendable() const { return head() - amend_reach / d_sps; }
    void note(const blemish& left);
    /// From its epoch on, the samples were mixed down by `mixer`.
    void retuned(const oscillator& mixer) { d_mixers.push_back(mixer); }
    const oscillator& mixer_at(double time) const;
    /// Nothing before `time` will be read again.
    void release(double time);

    /// Samples from index `first` on, without the tones and with the carrier at a standstill.
    /// Those that are not held are 0.
    void read(std::int64_t first, int count, const tuning& tuned, cfloat* out) const;

    /// Those from `when.start` to before `when.end`, in order.
    std::vector<blemish> blemishes(interval when) const;
    /// Null unless sparks are being removed.
    spark_feedback* sparks() const { return d_sparks; }
    void set_sparks(spark_feedback* remover) { d_sparks = remover; }

private:
    static constexpr int amend_reach = 4; // samples

    std::int64_t end() const { return d_first + d_count; }
    std::int64_t index_at(double time) const { return std::llround(time * d_sps); }

    double d_sps;
    bool d_narrowed;
    signal d_samples;
    std::int64_t d_first = 0;
    std::int64_t d_count = 0;
    std::deque<oscillator> d_mixers{oscillator{}};
    std::deque<blemish> d_blemishes;
    spark_feedback* d_sparks = nullptr;
};

} // namespace gr::correntropy::dsp
