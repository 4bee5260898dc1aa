// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/array/beamformer.h"
#include "dsp/survey/signal_search.h"
#include "dsp/survey/survey.h"
#include "dsp/sync/quiet_watch.h"

namespace gr::correntropy::dsp {

/// What searches one beam for a signal, and measures it.
struct scout {
    scout(const baseband& input, int index, const signal_format& format, int symmetry,
          float spacing)
        : beam(index), wide(resampler::wide(input)),
          matched(resampler::matched(input, format.rolloff)),
          // Echoes and tones show within 2,048 symbols. Dense constellations need a better clock.
          search(wide, format, spacing < 0.4F ? 4096 : 2048),
          measurer(input, wide, matched, format, symmetry, spacing), watch(input, format) {}
    scout(const scout&) = delete;
    scout& operator=(const scout&) = delete;
    ~scout() = default;

    int beam;
    resampler wide;
    resampler matched;
    signal_search search;
    surveyor measurer;
    quiet_watch watch;
};

/// A scout for each of the strongest beams. The one that last sighted something is the present one.
/// They all sleep while no beam has anything new.
class scouts {
public:
    /// `symmetry` and `spacing` are those of the constellation at unit power.
    scouts(const beam_list& beams, const signal_format& format, int symmetry, float spacing) {
        for (std::size_t n = 0; n < std::min(beams.size(), beamformer::searched_beams); ++n) {
            d_all.emplace_back(*beams[n], int(n), format, symmetry, spacing);
        }
    }

    scout* operator->() { return &d_all[d_present]; }
    const scout* operator->() const { return &d_all[d_present]; }

    void restart(double time, double centre) {
        for (scout& each : d_all) {
            each.search.restart(time, centre);
            each.watch.restart(time, centre);
        }
        d_origin = d_floor = time;
        d_asleep = false;
    }
    /// Something has been found, or the beams have changed.
    void stay_awake() {
        for (scout& each : d_all) {
            each.watch.forget();
        }
    }
    void release(double time) {
        for (scout& each : d_all) {
            each.search.release(time);
        }
        d_floor = std::max(d_floor, time);
    }

    /// As signal_search::next(). Another beam takes over if it shows the same stretch more
    /// strongly.
    std::optional<sighting> next(double head, bool ended) {
        if (d_asleep) {
            if (quiet_until(head)) {
                return std::nullopt;
            }
            wake();
        }
        for (std::size_t n = 0; n < d_all.size(); ++n) {
            if (std::optional<sighting> seen = d_all[n].search.next(head, ended)) {
                d_reporter = d_present = n;
                if (seen->when.length() >= shortest_sure) {
                    stay_awake();
                }
                for (std::size_t other = 0; other < d_all.size(); ++other) {
                    signal_search& search = d_all[other].search;
                    const auto there = other == n ? std::nullopt : search.look_back(seen->when);
                    if (there && there->strength > seen->strength) {
                        seen = there;
                        d_present = other;
                    }
                }
                return seen;
            }
        }
        d_asleep = quiet_until(head);
        return std::nullopt;
    }
    /// The search that reported it.
    signal_search& reporter() { return d_all[d_reporter].search; }

private:
    /// A shorter sighting in a steady spectrum is most likely false.
    static constexpr double shortest_sure = 1000;

    /// Goes back over all that is held, with the windows that it would have had without a sleep.
    void wake() {
        constexpr double longest_hop = signal_search::longest_window / 2.0;
        for (scout& each : d_all) {
            each.search.restart(d_floor - std::fmod(d_floor - d_origin, longest_hop),
                                each.search.centre());
            each.search.release(d_floor);
        }
        d_asleep = false;
    }

    bool quiet_until(double head) {
        bool quiet = true;
        for (scout& each : d_all) {
            quiet = each.watch.quiet_until(head) && quiet;
        }
        return quiet;
    }

    std::deque<scout> d_all;
    double d_origin = 0; // of the windows
    double d_floor = 0;  // nothing earlier is held
    bool d_asleep = false;
    std::size_t d_present = 0;
    std::size_t d_reporter = 0;
};

} // namespace gr::correntropy::dsp
