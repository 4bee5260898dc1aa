// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/frontend/baseband.h"
#include "dsp/sparks/blanker.h"
#include "dsp/sparks/burst_gate.h"

namespace gr::correntropy::dsp {

/// A blanker and a burst gate as a stage of the tuner: its outputs keep the count of its inputs,
/// and it tells the baseband what it has left there.
template <class T>
class spark_remover final : private spark_feedback {
public:
    /// The samples that a call has completed.
    struct output {
        const T* samples;
        int count;
    };

    enum class place {
        input,        // the only remover
        far_ahead,    // of another. It only fills short gaps
        behind_mixer, // that other
    };

    /// For samples at `sps` a nominal symbol, in which the signal is near `centre`.
    spark_remover(baseband& store, double sps, double centre, place where,
                  std::optional<double> threshold = std::nullopt);
    spark_remover(const spark_remover&) = delete;
    spark_remover& operator=(const spark_remover&) = delete;
    ~spark_remover() override = default;

    /// If not `wanted`, all that it holds comes out, and then the input as it is.
    output process(const T* in, int count, bool wanted);
    /// Amends the stored sparks that a better shape now fits. Its outputs must be stored by now.
    void revise();
    /// Goes on from what `earlier` learned of the shape.
    void inherit(const spark_remover& earlier) { d_blanker.inherit(earlier.d_blanker); }
    /// The most samples that it holds.
    int latency() const { return blanker<T>::delay + (d_learns ? d_gate.latency() : 0); }
    std::uint64_t erased_samples() const { return d_blanker.erased_samples(); }

private:
    void hold_until(double time) override { d_held_until = time; }
    bool wants_decisions() const override { return d_blanker.learner().wants_lessons(); }
    void learn_from(const decided_rest& decided) override;

    void switch_to(bool on);
    void gate_bursts(std::int64_t first, int count);
    void pass_on_scars();
    /// Of a sample as the blanker counts them.
    double time_of(double sample) const { return (sample + double(d_unblanked)) / d_sps; }

    baseband& d_store;
    double d_sps;
    bool d_learns;
    bool d_mixed;
    blanker<T> d_blanker;
    burst_gate d_gate;
    std::vector<burst_gate::verdict> d_verdicts;
    bool d_on = false;
    int d_filler = 0; // outputs of the blanker that precede its first input
    std::vector<T> d_output;
    int d_held_from = 0; // in d_output, the samples that may yet be part of a burst
    int d_held = 0;
    std::int64_t d_taken = 0;
    std::int64_t d_unblanked = 0;     // that count less the blanker's
    std::int64_t d_first_blanked = 0; // since it was last switched on, by the blanker's count
    double d_held_until = 0;
};

} // namespace gr::correntropy::dsp
