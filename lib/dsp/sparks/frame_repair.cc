// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sparks/frame_repair.h"

namespace gr::correntropy::dsp {
namespace {

// Levels are measured over this many samples on each side.
constexpr int error_window = 56;
constexpr int signal_window = 128;
constexpr int event_reach = 8; // samples from its peak that an event's own errors fill
// Sparks this near are fitted together, and at most this many.
constexpr double group_reach = 20;
constexpr std::size_t largest_group = 7;
constexpr double clipped_growth = 30; // in energy
// Ahead of a stage that knows the shape, a fill may leave this many times an error's usual power.
constexpr float harmless_doubt = 8;
// Few jumps look like a hit on one sample, so its size counts for more than its height.
constexpr float unrung_weight = 1.5F;
// None does if it explains errors this far above the usual.
constexpr float plain_hit = 1000;
// Bounds on the work in a frame that is all sparks.
constexpr int most_fits = 64;
constexpr int most_hits = 48;
// A hit ends after this many errors in a row that are under both of the limits below.
constexpr int quiet_run = 3;
constexpr int margin = 1;
constexpr float edge_significance = 0.5F; // of the threshold
constexpr float edge_share = 1e-3F;       // of the peak

} // namespace

template <class T>
frame_repair<T>::frame_repair(const array_ops<T>& ops)
    : d_ops(&ops), d_cleaned(history + end + 2 * spark_shape<T>::width), d_errors(d_cleaned.size()),
      d_filled(d_cleaned.size()), d_work(3 * spark_shape<T>::width), d_fitter(ops),
      d_other_fitter(ops), d_speech(ops) {}

template <class T>
void frame_repair<T>::load(view<T> samples, std::int64_t position, const std::vector<int>& erased,
                           const background<T>& model, const limits& given) {
    d_samples = samples;
    d_position = position;
    d_model = &model;
    d_limits = given;
    d_explained = false;
    d_sparks.clear();
    d_free.clear();
    if (!d_hits.empty()) {
        d_hits.clear();
        d_filled.clear();
    }
    const span<T> all = d_cleaned.all();
    d_ops->fill(model.mean(), all, history + end);
    d_ops->combine(1, samples - history, -1, all, all, history + end);
    constexpr int past = error_window + event_reach;
    model.whiten(cleaned() - past, 0, own(d_errors) - past, past + end);
    (own(d_errors) + end).clear(2 * spark_shape<T>::width);
    d_floor = std::max(d_loops->usual_power(errors(), searched), model.least_error());
    fill_erased(erased);
}

template <class T>
float frame_repair<T>::signal_power(int index) const {
    const int after = std::min(index, end - signal_window / 2);
    return std::max({d_loops->usual_power(cleaned() + (index - signal_window), signal_window),
                     d_loops->usual_power(cleaned() + after, std::min(signal_window, end - after)),
                     least_power});
}

template <class T>
float frame_repair<T>::error_level(int index) const {
    const view<T> at = errors() + index;
    return std::max({d_loops->usual_power(at - (event_reach + error_window), error_window),
                     d_loops->usual_power(at + event_reach, error_window), d_model->least_error()});
}

/// Subtracts the filler's estimate.
template <class T>
void frame_repair<T>::take_off(int first, int count) {
    constexpr int order = background<T>::order;
    const span<T> x = own(d_cleaned) + first;
    d_ops->combine(1, x, -1, d_filler.excess(), x, count);
    const int changed = std::min(round_up(count + order, max_lanes), end - first);
    d_model->whiten(x, 0, own(d_errors) + first, changed);
}

template <class T>
void frame_repair<T>::fill_erased(const std::vector<int>& erased) {
    for (std::size_t from = 0, to = 0; from < erased.size(); from = to) {
        while (++to < erased.size() && erased[to] == erased[to - 1] + 1) {
        }
        const int first = erased[from];
        const int count = int(to - from);
        if (count > gap_filler<T>::longest || first + count > searched) {
            continue;
        }
        d_filler.fit_erased(*d_model, errors() + first, count, d_floor);
        take_off(first, count);
        for (int k = 0; k < count; ++k) {
            d_free.push_back({first + k, d_filler.excess()[k]});
        }
    }
}

template <class T>
bool frame_repair<T>::is_speech(int index) {
    return d_limits.spare_speech &&
           d_speech.holds(d_samples + index, d_model->mean(), cleaned() + index);
}

/// The error power at `index` that the shape's own faults may explain.
template <class T>
float frame_repair<T>::expected_misfit(int index, float share) const {
    float total = 0;
    for (const spark<T>& one : d_sparks) {
        total += std::abs(one.time - index) < group_reach ? share * power(one.size) : 0;
    }
    return total;
}

/// A new spark at `time`, its nearest neighbours, and the free samples under them.
template <class T>
void frame_repair<T>::gather_group(double time) {
    const auto distance = [&](std::size_t n) { return std::abs(d_sparks[n].time - time); };
    d_members.clear();
    for (std::size_t n = 0; n < d_sparks.size(); ++n) {
        if (distance(n) < group_reach) {
            d_members.push_back(n);
        }
    }
    std::sort(d_members.begin(), d_members.end(),
              [&](std::size_t a, std::size_t b) { return distance(a) < distance(b); });
    d_members.resize(std::min(d_members.size(), largest_group - 1));
    d_group.sparks.clear();
    d_group.starts.clear();
    for (const std::size_t n : d_members) {
        d_group.sparks.push_back(d_sparks[n]);
    }
    d_group.sparks.push_back({time});

    const int first = std::max(int(time) - event_reach, 0);
    const int last = int(time) + event_reach;
    for (int k = first; k <= last; ++k) {
        d_clipping.observe(d_samples[k], d_position + k);
    }
    for (int k = first; k <= last; ++k) {
        const auto here = [k](const free_sample<T>& one) { return one.index == k; };
        if (d_clipping.clips(d_samples[k]) && std::none_of(d_free.begin(), d_free.end(), here)) {
            d_free.push_back({k});
        }
    }
    d_group.free.clear();
    d_free_members.clear();
    for (std::size_t n = 0; n < d_free.size(); ++n) {
        if (std::abs(d_free[n].index - time) < group_reach) {
            d_free_members.push_back(n);
            d_group.free.push_back(d_free[n]);
        }
    }
}

/// Returns the energy that the fit takes from the errors.
template <class T>
double frame_repair<T>::fit_group(const spark_shape<T>& whitened, float level) {
    constexpr std::pair<double, double> times{0, searched + event_reach};
    const std::size_t count = d_group.sparks.size();
    const bool is_pair =
        count > 1 && std::abs(d_group.sparks[0].time - d_group.sparks.back().time) < event_reach;
    if (!is_pair) {
        return d_fitter.fit(whitened, *d_model, errors(), level, times, d_group);
    }
    // One spark that was fitted to two may lie at neither, so both are also placed afresh.
    d_rival = d_group;
    const double gain = d_fitter.fit(whitened, *d_model, errors(), level, times, d_group);
    if (d_fitter.is_exact(level)) {
        return gain;
    }
    const auto pair = d_other_fitter.locate_pair(whitened, errors(), d_rival.sparks[0],
                                                 d_rival.sparks.back().time);
    d_rival.starts.resize(count);
    for (std::size_t n = 0; n < count; ++n) {
        d_rival.starts[n] = n == 0 ? pair[0] : n + 1 == count ? pair[1] : d_rival.sparks[n].time;
    }
    const double other = d_other_fitter.fit(whitened, *d_model, errors(), level, times, d_rival);
    if (other > gain) {
        std::swap(d_group, d_rival);
        std::swap(d_fitter, d_other_fitter);
    }
    return std::max(gain, other);
}

template <class T>
void frame_repair<T>::store_group() {
    d_fitter.commit(own(d_errors));
    for (std::size_t n = 0; n < d_members.size(); ++n) {
        d_sparks[d_members[n]] = d_group.sparks[n];
    }
    d_sparks.push_back(d_group.sparks.back());
    for (std::size_t n = 0; n < d_free_members.size(); ++n) {
        free_sample<T>& kept = d_free[d_free_members[n]];
        own(d_cleaned).set(kept.index,
                           cleaned()[kept.index] + kept.excess - d_group.free[n].excess);
        kept = d_group.free[n];
    }
}

template <class T>
void frame_repair<T>::fit_sparks(const spark_shape<T>& plain, const spark_shape<T>& whitened,
                                 float misfit) {
    error_peaks<T, searched> peaks(*d_loops, errors());
    d_explained = true;
    // The matched filter finds sparks whose largest error alone would not stand out.
    const float significance = d_limits.spark_significance;
    const float gate = d_limits.gate;
    for (int fits = 0; fits < most_fits;) {
        const auto peak = peaks.next(gate * d_floor);
        if (!peak) {
            break;
        }
        const float height = power(errors()[*peak]);
        const float level = error_level(*peak);
        const float misfits = expected_misfit(*peak, misfit * whitened.energy());
        const float needed = significance * level + misfits;
        const auto pass_over = [&] {
            d_explained = d_explained && height < d_limits.significance * level;
        };
        if (height < gate * level + misfits) {
            pass_over();
            continue;
        }
        const int anchor = std::clamp(*peak - whitened.peak_delay(), 4, searched);
        const spark<T> seen = d_fitter.locate(whitened, errors(), anchor);
        if (std::max(height, power(seen.size) * whitened.energy()) < needed || is_speech(*peak)) {
            pass_over();
            continue;
        }
        ++fits;
        gather_group(seen.time);
        // Until the end, d_cleaned still holds the sparks. Clipped ones were larger than they look.
        const float around =
            d_ops->energy(cleaned() + (anchor - int(group_reach)), 2 * int(group_reach));
        d_group.size_prior = (d_group.free.empty() ? 1 : clipped_growth) * around / plain.energy();
        if (fit_group(whitened, std::min(level, d_floor)) < needed) {
            pass_over();
            continue;
        }
        store_group();
        const int reach = d_members.empty() ? event_reach : int(group_reach) + event_reach;
        peaks.changed(anchor - reach - spark_shape<T>::lead,
                      anchor + reach + spark_shape<T>::length);
        if (d_sparks.size() > 2) { // in a storm, the floor only shows as the large sparks go
            d_floor = std::max(d_loops->usual_power(errors(), searched), d_model->least_error());
        }
    }
    for (const spark<T>& one : d_sparks) {
        plain.add(one, -1, own(d_cleaned));
    }
    if (!d_sparks.empty() && is_tall(0, searched, d_loops->usual_power(cleaned(), searched))) {
        drop_failures(plain, whitened);
    }
}

template <class T>
bool frame_repair<T>::is_tall(int first, int count, float signal) const {
    return d_ops->count_within(cleaned() + first, count, d_limits.significance * signal) < count;
}

/// Many sparks together can explain any errors outside the signal's band, while they add a great
/// deal within it. What has no such shape is better filled in.
template <class T>
void frame_repair<T>::drop_failures(const spark_shape<T>& plain, const spark_shape<T>& whitened) {
    for (std::size_t n = 0; n < d_sparks.size(); ++n) {
        const int index = int(d_sparks[n].time);
        const auto apart = [&](const spark<T>& one) {
            return std::abs(one.time - index) > event_reach;
        };
        if (!is_tall(index - event_reach, 2 * event_reach, signal_power(index))) {
            continue;
        }
        const auto failed = std::stable_partition(d_sparks.begin(), d_sparks.end(), apart);
        for (auto one = failed; one != d_sparks.end(); ++one) {
            plain.add(*one, 1, own(d_cleaned));
            whitened.add(*one, 1, own(d_errors));
        }
        d_sparks.erase(failed, d_sparks.end());
        d_explained = false;
        n = std::size_t(-1);
    }
}

/// The one sample whose change would take the errors round `peak` down to the usual, if any does.
template <class T>
std::optional<int> frame_repair<T>::lone_sample(int peak, float level) {
    constexpr int order = background<T>::order;
    const int first = std::max(peak - order, 0);
    const span<T> blame = d_work.all();
    d_model->blame(errors() + first, blame, peak + 1 - first);
    int best = 0;
    for (int k = 1; k <= peak - first; ++k) {
        best = power(blame[k]) > power(blame[best]) ? k : best;
    }
    const auto precision = float(std::real(d_model->precision(0)));
    const float gain = power(blame[best] / precision) * precision;
    constexpr int count = quiet_run + order + 1;
    const float left = d_ops->energy(errors() + (first + best - quiet_run), count) - gain;
    const bool explains = left < std::min(2 * count * level, gain / 4) + edge_share * gain;
    return explains ? std::optional(first + best) : std::nullopt;
}

/// Forward errors show where a hit begins, and backward ones where it ends.
template <class T>
auto frame_repair<T>::extent(int peak, float level) -> hit {
    constexpr int order = background<T>::order;
    constexpr int longest = gap_filler<T>::longest;
    const float limit =
        std::max(edge_significance * d_limits.significance * level,
                 d_limits.only_hits_within > 0 ? 0 : edge_share * power(errors()[peak]));
    int first = peak;
    for (int k = peak - 1; k >= std::max({first - quiet_run, peak - longest, 0}); --k) {
        first = power(errors()[k]) > limit ? k : first;
    }
    const int reach = std::min(longest + quiet_run, end - order - first);
    const span<T> backward = d_work.all();
    d_model->blame(cleaned() + (first - 1), backward, reach + 1);
    int last = first - 1;
    for (int k = first; k <= std::max(last, peak) + quiet_run && k < first + reach; ++k) {
        last = power(backward[k - first + 1]) > limit ? k : last;
    }
    if (last < first) {
        first = std::max(last, 0);
        last = first + 1;
    }
    // Its first and last samples may be too small to stand out, and still spoil the fill.
    first = std::max(first - margin, 0);
    last += margin;
    int top = first;
    for (int k = first; k <= last; ++k) {
        top = power(cleaned()[k]) > power(cleaned()[top]) ? k : top;
    }
    // A slow spark is still rising when its errors have ended.
    while (top < searched && power(cleaned()[top + 1]) > power(cleaned()[top])) {
        ++top;
    }
    return {first, last + 1 - first, std::min(top, int(searched)), false, false, 0, 0};
}

/// Leaves the estimate in d_filler.
template <class T>
void frame_repair<T>::estimate(hit& found, float level) {
    constexpr int longest = gap_filler<T>::longest;
    const int only = d_limits.only_hits_within;
    // A narrow signal's power is often low by chance over one window.
    const bool wary = d_limits.least_height > 0 && !found.unrung;
    const float signal =
        std::max(signal_power(found.peak),
                 wary ? d_loops->usual_power(cleaned() - history, history + end) : 0);
    const int after = found.first + found.count;
    found.height = power(cleaned()[found.peak]) / signal;
    if (only > 0 && !found.unrung &&
        (found.count > std::min(only, longest) || is_tall(after, quiet_run, signal / 4))) {
        return; // it must keep its shape for the later stage
    }
    if (found.count <= longest) {
        fit_fill(found, level, signal);
    }
    if (only > 0 && !found.unrung) {
        found.filled = found.filled && d_filler.doubt() < harmless_doubt * level;
    } else if (!found.unrung) {
        blank_if_tall(found, signal);
    }
}

template <class T>
void frame_repair<T>::fit_fill(hit& found, float level, float signal) {
    d_filler.fit_hit(*d_model, errors() + found.first, found.count, level);
    const view<T> excess = d_filler.excess();
    int top = 0;
    for (int k = 1; k < found.count; ++k) {
        top = power(excess[k]) > power(excess[top]) ? k : top;
    }
    const float size = power(excess[top]) / (signal * d_limits.wanted_share);
    if (d_limits.wanted_share < 1) {
        found.peak = std::min(found.first + top, int(searched));
        found.height = size;
    }
    if (found.unrung) {
        const bool is_plain = power(excess[top]) > plain_hit * level;
        found.height = std::max(found.height, unrung_weight * size);
        found.filled = size > (is_plain ? d_limits.least_hit : d_limits.least_unrung);
    } else {
        found.filled = size > d_limits.least_hit && found.height > d_limits.least_height;
    }
}

/// A spark that is as smooth as the signal hardly shows in the errors, and can only be blanked.
template <class T>
void frame_repair<T>::blank_if_tall(hit& found, float signal) {
    constexpr int longest = gap_filler<T>::longest;
    const int reach = std::min(longest, end - found.first);
    int tall = 0;
    int last = 0;
    for (int k = 0; k < reach && k <= std::max(last, found.peak - found.first) + event_reach; ++k) {
        const T taken = found.filled && k < found.count ? d_filler.excess()[k] : T{};
        const float left = power(cleaned()[found.first + k] - taken);
        tall += int(left > d_limits.significance * signal);
        last = left > d_limits.significance * signal / 4 ? k : last;
    }
    if (tall > 1 && found.height > 2 * d_limits.least_height) {
        found.count = std::max(last + 1, std::min(found.count, reach));
        found.filled = true;
        d_filler.blank(cleaned() + found.first, found.count, signal);
    }
}

template <class T>
void frame_repair<T>::fill_hits() {
    if (d_explained) {
        return;
    }
    error_peaks<T, searched> peaks(*d_loops, errors());
    while (const auto peak = peaks.next(d_limits.significance * d_floor)) {
        const auto covers = [&](const hit& known) {
            return *peak >= known.first && *peak < known.first + known.count + quiet_run;
        };
        const float level = error_level(*peak);
        if (int(d_hits.size()) == most_hits ||
            power(errors()[*peak]) < d_limits.significance * level ||
            std::any_of(d_hits.begin(), d_hits.end(), covers)) {
            continue;
        }
        const std::optional<int> alone = lone_sample(*peak, level);
        if (!alone && is_speech(*peak)) {
            continue;
        }
        hit found = alone ? hit{*alone, 1, *alone, false, true, 0, 0} : extent(*peak, level);
        estimate(found, level);
        if (found.filled) {
            found.doubt = d_filler.doubt();
            take_off(found.first, found.count);
            const span<T> sum = own(d_filled) + found.first;
            d_ops->combine(1, sum, 1, d_filler.excess(), sum, found.count);
            peaks.changed(found.first, found.first + found.count + background<T>::order);
        }
        d_hits.push_back(found);
    }
}

template class frame_repair<float>;
template class frame_repair<cfloat>;

} // namespace gr::correntropy::dsp
