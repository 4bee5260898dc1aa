// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sparks/blanker.h"

#include "dsp/core/checks.h"
#include "dsp/core/sample_store.h"

namespace gr::correntropy::dsp {
namespace {

// Gaussian noise passes these about once in a million samples.
template <class T>
constexpr double usual_threshold = is_complex<T> ? 3.8 : 5.0;

// A jump in a signal, such as the edge of a symbol or a burst, looks like a hit of half its size.
// So a hit must reach this share of the threshold, in units of the signal's RMS.
constexpr float least_hit = 0.36F;
// Until sparks have shown themselves, a hit on one sample must reach this share, and any other
// must take its sample past the threshold.
constexpr float least_first_hit = 0.55F;
// Neighbours count in full, unless the wanted band holds less than this share of the power.
constexpr float least_wanted_share = 0.05F;

// Jumps leave the samples as large as they were, and sparks do not. Each event adds its height, in
// units of the threshold's square, to a cumulative sum. Jumps in a Gaussian signal pass the
// needed sum less than once in a million, and three tall sparks pass it.
constexpr float neutral_height = 0.35F;
constexpr float greatest_height = 0.85F;
constexpr float needed_evidence = 1.2F;
constexpr float most_evidence = 4;

// For so many samples after a tall spark of the known shape, another is likely enough that these
// shares of the threshold's square will do: for its energy, and for its largest error.
constexpr int eager_samples = 4096;
constexpr float eager_share = 0.7F;
constexpr float eager_gate = 0.5F;

// The background is learned again after so many frames, sooner among sparks, and at once
// if its errors change by this ratio.
constexpr int longest_model_age = 96;
constexpr int sparky_model_age = 8;
constexpr float level_ratio = 1.5F;
// A frame is repaired again if the new background leaves less than this of its errors.
constexpr float much_better = 0.7F;
constexpr int most_passes = 4;

// Sparks this near in samples are one event, and so are hits.
constexpr double spark_reach = 4;
constexpr int hit_reach = 10;

constexpr int stored_frames = 16;

/// The input comes in pieces too short for the processor to see that more will follow. A request
/// for memory past its end does no harm.
template <class T>
void fetch_ahead(const T* in, int count) {
    constexpr std::uintptr_t distance = 4096; // bytes
    constexpr std::uintptr_t cache_line = 64;
    const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(in) + distance;
    for (std::uintptr_t at = first; at < first + count * sizeof(T); at += cache_line) {
        __builtin_prefetch(reinterpret_cast<const void*>(at)); // NOLINT(*-no-int-to-ptr)
    }
}

} // namespace

template <class T>
blanker<T>::blanker(std::optional<double> threshold, blanker_role role)
    : d_ops(&array_ops<T>::current()), d_role(role), d_samples(0, 0), d_model(*d_ops),
      d_repair(*d_ops), d_learner(*d_ops), d_whitened(*d_ops), d_errors(frame), d_output(frame) {
    set_threshold(threshold);
    begin_stream();
}

template <class T>
void blanker<T>::set_threshold(std::optional<double> threshold) {
    d_threshold = check_range("threshold", threshold.value_or(usual_threshold<T>), 1.0, 1000.0);
}

template <class T>
void blanker<T>::reset() {
    *this = blanker(d_threshold, d_role);
}

template <class T>
void blanker<T>::inherit(const blanker& earlier) {
    d_origin = earlier.taken();
    d_learner = earlier.d_learner;
    d_evidence = earlier.d_evidence;
}

template <class T>
void blanker<T>::begin_stream() {
    d_samples = {pitch_pulses<T>::longest_period, stored_frames * frame + delay};
    d_origin += std::exchange(d_taken, 0);
    d_offset = 0;
    d_frame_start = 0;
    d_end = std::numeric_limits<std::int64_t>::max();
    d_has_erased = false;
    d_guessed.clear();
    d_model = background<T>(*d_ops);
    d_level = 0;
    d_unsettled = true;
    d_whitened_is_stale = true;
    std::fill(d_output.begin(), d_output.end(), T{});
}

template <class T>
void blanker<T>::finish(T* out) {
    d_end = d_taken;
    const std::vector<T> missing(delay, erased_sample<T>);
    process(missing.data(), delay, out);
    d_erased -= delay;
}

template <class T>
std::size_t blanker<T>::flush(T* out) {
    if (d_taken == 0) {
        return 0;
    }
    finish(out);
    begin_stream();
    return delay;
}

template <class T>
void blanker<T>::process(const T* in, std::size_t count, T* out) {
    for (std::size_t done = 0; done < count;) {
        const auto held = int(d_taken - d_frame_start);
        // Until the first frame is repaired, the output is zeros.
        const int due = std::max(held - repair::look_ahead, 0);
        const int room = held < repair::look_ahead ? repair::look_ahead - held : frame - due;
        const int part = int(std::min<std::size_t>(count - done, room));
        fetch_ahead(in + done, part);
        const int erased = d_ops->split(in + done, part, samples() + held);
        d_erased += erased;
        d_has_erased = d_has_erased || erased > 0;
        std::copy_n(&d_output[due], part, out + done);
        done += part;
        d_taken += part;
        if (held + part == delay) {
            next_frame();
        }
    }
}

template <class T>
void blanker<T>::next_frame() {
    if (d_frame_start == 0) {
        d_model.set_mean(robust_level(*d_ops, view<T>(samples()).first(delay)).mean);
        constexpr int past = pitch_pulses<T>::longest_period;
        d_ops->fill(d_model.mean(), samples() - past, past);
    }
    if (std::exchange(d_has_erased, false)) {
        guess_erased();
    }
    const bool quiet = is_quiet();
    if (!quiet) {
        find_sparks();
        subtract();
        study();
    }
    if (d_role.in_receiver && d_role.only_hits_within == 0) {
        measure_cells(quiet);
    }
    d_ops->join(samples(), frame, 1, 0, d_output.data());

    const auto open = std::lower_bound(d_guessed.begin(), d_guessed.end(), int(repair::closing));
    d_blanked += std::count_if(d_guessed.begin(), open,
                               [this](int index) { return d_frame_start + index < d_end; });
    d_guessed.erase(d_guessed.begin(), open);
    for (int& index : d_guessed) {
        index -= frame;
    }
    d_frame_start += frame;
    d_offset += frame;
    if (d_offset == stored_frames * frame) {
        d_samples.slide(d_offset);
        d_samples.at(0).copy_from(samples(), repair::look_ahead);
        d_offset = 0;
    }
}

/// Fades towards the mean, so that a long run begins with no jump.
template <class T>
void blanker<T>::guess_erased() {
    constexpr float fade = 0.9F;
    const span<T> x = samples();
    for (int k = 0; k < delay; ++k) {
        if (!usable(x[k])) {
            x.set(k, d_model.mean() + fade * (x[k - 1] - d_model.mean()));
            d_guessed.push_back(k);
        }
    }
}

template <class T>
bool blanker<T>::is_quiet() {
    if (++d_model_age > longest_model_age || d_unsettled || !d_guessed.empty()) {
        return false;
    }
    const view<T> x = samples() + (repair::closing - frame);
    const auto are_usual = [this](float ratio) {
        const moment_sums<T> sums = d_ops->moments(d_errors.all(), frame, 0, no_limit);
        d_quiet_level = std::max(sums.second / frame / ratio, d_model.least_error());
        return sums.count == frame && sums.largest <= limits_now().gate * ratio * d_quiet_level &&
               d_quiet_level <= level_ratio * d_level && level_ratio * d_quiet_level >= d_level;
    };
    // Until sparks have shown themselves only tall ones count, and a few taps find those.
    if (!is_sparky() && d_wanted_share == 1 && d_model.rough_ratio() > 0) {
        d_model.whiten_roughly(x, d_errors.all(), frame);
        if (are_usual(d_model.rough_ratio())) {
            return true;
        }
    }
    d_model.whiten(x, d_model.mean(), d_errors.all(), frame);
    return are_usual(1);
}

template <class T>
bool blanker<T>::is_sparky() const {
    return d_evidence > needed_evidence;
}

template <class T>
auto blanker<T>::limits_now() const -> typename repair::limits {
    const auto significance = float(power(d_threshold));
    const bool eager = position() < d_eager_until;
    return {significance,
            significance * (eager ? eager_share : 1),
            significance * (eager ? eager_gate : 1),
            significance * power(least_hit),
            significance * power(is_sparky() ? least_hit : least_first_hit),
            is_sparky() ? 0 : significance,
            d_wanted_share,
            !d_role.in_receiver,
            d_role.only_hits_within};
}

/// What is found depends on the background, which can only be learned from what is left.
template <class T>
void blanker<T>::find_sparks() {
    const auto level = [this] {
        const float total = d_ops->energy(d_repair.errors(), repair::searched);
        return std::max(total / repair::searched, d_model.least_error());
    };
    for (int pass = 0;; ++pass) {
        d_repair.load(samples(), position(), d_guessed, d_model, limits_now());
        if (is_sparky() && d_learner.knows_shape()) {
            if (std::exchange(d_whitened_is_stale, false)) {
                d_whitened.set_whitened(d_learner.known(), d_model);
            }
            d_repair.fit_sparks(d_learner.known(), d_whitened, d_learner.misfit());
        }
        d_repair.fill_hits();
        const float now = level();
        const bool changed = now > level_ratio * d_level || level_ratio * now < d_level;
        d_unsettled = changed || (pass > 0 && d_unsettled);
        if (pass == most_passes || (pass == 0 && !changed && d_model_age < sparky_model_age)) {
            return;
        }
        const float gain = d_model.learn(
            d_repair.cleaned() + (repair::searched - background<T>::length), pass > 0);
        d_level = std::max(now * gain, d_model.least_error());
        d_model_age = 0;
        if (d_role.band_width < 1) {
            const float share = d_model.share_within(d_role.band_centre, d_role.band_width);
            d_wanted_share = share < least_wanted_share ? 4 * share : 1;
        }
        d_whitened_is_stale = true;
        if (gain > much_better) {
            return;
        }
    }
}

template <class T>
void blanker<T>::subtract() {
    const span<T> x = samples();
    const auto note = [this](double first, double length, float energy) {
        if (d_role.in_receiver) {
            d_scars.push_back({double(position()) + first, length, energy});
        }
    };
    const spark_shape<T>& shape = d_learner.known();
    for (const spark<T>& one : d_repair.sparks()) {
        if (one.time <= repair::closing) {
            shape.add(one, -1, x);
            const double length = shape.energy() / shape.peak();
            // A fit that was unsure of its size takes no more than the signal under it.
            const float doubt =
                std::min(one.variance * shape.energy(), power(one.size) * shape.energy());
            note(one.time - length / 2, length, doubt);
            d_blanked += d_frame_start + int(one.time) < d_end ? std::lround(length) : 0;
        }
    }
    for (const free_sample<T>& one : d_repair.free_samples()) {
        if (one.index < repair::closing) {
            x.set(one.index, x[one.index] - one.excess);
        }
    }
    int closed = repair::closing;
    for (const auto& hit : d_repair.hits()) {
        if (hit.filled && hit.first < repair::closing) {
            closed = std::max(closed, hit.first + hit.count);
            note(hit.first - 0.5, hit.count, hit.doubt);
            d_blanked += std::clamp<std::int64_t>(d_end - d_frame_start - hit.first, 0, hit.count);
        }
    }
    for (int k = 0; k < closed && !d_repair.hits().empty(); ++k) {
        x.set(k, x[k] - d_repair.filled()[k]);
    }
}

template <class T>
void blanker<T>::measure_cells(bool quiet) {
    constexpr int length = cell_powers::length;
    if (quiet) {
        d_steady_mean = d_model.mean();
        const float signal =
            d_ops->moments(samples(), frame, d_model.mean(), no_limit).second / frame;
        d_cells.push_back({signal, d_quiet_level, frame / length});
        return;
    }
    for (int first = 0; first < frame; first += length) {
        const float errors = d_ops->energy(d_repair.errors() + first, length) / length;
        d_cells.push_back({d_ops->energy(d_repair.cleaned() + first, length) / length,
                           std::max(errors, d_model.least_error())});
    }
}

/// Goes through the frame's events, each by its largest spark or hit.
template <class T>
void blanker<T>::study() {
    const auto& sparks = d_repair.sparks();
    for (const spark<T>& one : sparks) {
        const auto outdoes = [&](const spark<T>& other) {
            return std::abs(other.time - one.time) < spark_reach &&
                   power(other.size) > power(one.size);
        };
        const bool is_clear = power(one.size) > 2 * float(power(d_threshold)) * one.variance;
        if (one.time <= repair::closing && is_clear &&
            std::none_of(sparks.begin(), sparks.end(), outdoes)) {
            const auto anchor = int(std::lround(one.time));
            const float signal = d_wanted_share * d_repair.signal_power(anchor);
            study_event(anchor, power(one.size) * d_learner.known().peak() / signal, false);
            d_eager_until = position() + eager_samples;
        }
    }
    const auto& hits = d_repair.hits();
    for (auto hit = hits.begin(); hit != hits.end(); ++hit) {
        const auto near_hit = [&](const auto& other) {
            return std::abs(other.peak - hit->peak) <= 2 * hit_reach;
        };
        const auto near_spark = [&](const spark<T>& other) {
            return std::abs(other.time - hit->peak) <= 2 * hit_reach;
        };
        if (hit->first >= repair::closing - frame && hit->first < repair::closing &&
            std::none_of(hits.begin(), hit, near_hit) &&
            std::none_of(sparks.begin(), sparks.end(), near_spark)) {
            study_event(hit->peak, hit->height, hit->unrung);
        }
    }
    update_shape();
}

template <class T>
void blanker<T>::study_event(int anchor, float height, bool unrung) {
    using learner = shape_learner<T>;
    const auto is_simple = [&] {
        const auto here = [anchor](const spark<T>& one) {
            return std::abs(one.time - anchor) < spark_reach;
        };
        return unrung ||
               std::count_if(d_repair.sparks().begin(), d_repair.sparks().end(), here) == 1;
    };
    height /= float(power(d_threshold));
    d_evidence = std::clamp(d_evidence + std::min(height, greatest_height) - neutral_height, 0.0F,
                            most_evidence);
    if (height < neutral_height || d_role.only_hits_within > 0 ||
        !d_learner.wants_example(is_simple())) {
        return;
    }
    if (unrung) {
        d_learner.add_unrung();
        return;
    }
    const int first = anchor - learner::anchor;
    typename learner::example fresh{position() + first, buffer<T>(learner::kept),
                                    buffer<T>(learner::kept), true};
    for (spark<T> one : d_repair.sparks()) {
        if (std::abs(one.time - anchor) < spark_reach) {
            one.time -= first;
            d_learner.known().add(one, 1, fresh.removed.all());
        }
    }
    for (int k = anchor - hit_reach; k <= anchor + hit_reach; ++k) {
        fresh.removed.set(k - first, fresh.removed[k - first] + d_repair.filled()[k]);
    }
    d_ops->combine(1, d_repair.cleaned() + first, 1, fresh.removed.all(), fresh.samples.all(),
                   learner::kept);
    for (const free_sample<T>& one : d_repair.free_samples()) {
        fresh.whole = fresh.whole && std::abs(one.index - anchor) > hit_reach;
    }
    d_learner.add(std::move(fresh), d_model, d_level);
}

template <class T>
void blanker<T>::update_shape() {
    if (is_sparky() && d_learner.update(d_model, d_level)) {
        d_whitened_is_stale = true;
    }
}

template class blanker<float>;
template class blanker<cfloat>;

} // namespace gr::correntropy::dsp
