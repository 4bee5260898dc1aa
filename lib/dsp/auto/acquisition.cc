// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/auto/acquisition.h"

namespace gr::correntropy::dsp {
namespace {

// Effort, in symbols gone over: what each input symbol earns, and the most that can be saved.
constexpr std::int64_t earned_per_symbol = 24;
constexpr std::int64_t most_saved = 600'000;
constexpr std::int64_t new_signal_grant = 80'000; // to spend at least, once the input changes

// Short windows catch the start of a burst within the latency; long ones open dense or noisy eyes.
struct rung {
    int symbols;
    int every_blocks;
};
constexpr rung ladder[] = {{256, 2}, {384, 3}, {768, 5}, {1280, 7}, {2560, 12}, {8192, 32}};
constexpr int quick_window = 192;
constexpr int shortest_window = 128;

// Standard deviation of one symbol's contribution to the eye.
constexpr float eye_spread = 0.33F;

} // namespace

template <class T>
acquisition<T>::acquisition(const array_ops<T>& ops, window_fit<T>& fit, const alphabet<T>& symbols,
                            const tap_layout& layout)
    : d_ops(ops), d_symbols(symbols), d_layout(layout), d_fit(fit), d_best{model<T>(layout)},
      d_long_purse(most_saved), d_quick_purse(most_saved / 8) {}

template <class T>
void acquisition<T>::restart() {
    d_last_tried.fill(d_blocks);
    d_periodic = false;
    d_review_gap = first_review_gap;
}

/// How much eye the free parameters could have gained on noise.
template <class T>
float acquisition<T>::margin() const {
    const float parameters = float(dimensions<T> * d_fit.moving_taps()) + 16;
    return eye_spread * std::sqrt(2 * parameters / float(d_fit.count()));
}

template <class T>
bool acquisition<T>::looks_like_symbols(float kurtosis, float sigmas) const {
    // Of Gaussian noise once its outliers are gone, and that figure's spread for one sample.
    const float usual = is_complex<T> ? 1.76F : 2.5F;
    const float spread = is_complex<T> ? 1.0F : 2.6F;
    const bool tells = d_symbols.points.modulus() - d_symbols.impropriety < usual - 0.2F;
    return !tells || kurtosis < usual - sigmas * spread / std::sqrt(float(d_fit.count()));
}

template <class T>
void acquisition<T>::consider() {
    const float eye = d_fit.eye();
    const bool certain = eye > d_symbols.impostor_eye + 0.02F + margin();
    // An uncertain model is still worth following if it is likely, or clearly beats no equalizer.
    const bool likely =
        eye > d_symbols.noise_eye + margin() && eye > d_symbols.impostor_eye + 0.02F + margin() / 2;
    const bool useful = likely || (d_fit.count() >= 1024 &&
                                   eye > std::max(d_symbols.noise_eye, d_plain_eye) + margin() / 2);
    // Fitting p taps to n symbols hides p / n of the error, and adds as much on other symbols.
    const float overfit = 2 * float(d_fit.moving_taps()) / float(d_fit.count());
    const float fair_eye = eye - overfit * (1 - eye);
    if ((certain || useful) &&
        std::pair(certain, fair_eye) > std::pair(d_best.certain, d_best.eye) &&
        d_fit.carries_data()) {
        d_best.fitted = d_fit.result();
        d_best.eye = fair_eye;
        d_best.certain = certain;
        d_best_margin = margin();
        d_best_taps = d_fit.moving_taps();
    }
}

template <class T>
void acquisition<T>::refine_taps() {
    d_fit.free_taps(std::min(std::max(d_fit.count() / 16, 7) * d_layout.sps, d_fit.count() / 6) |
                    1);
    d_fit.refine(30);
}

/// Tries the previous taps and no taps at all, which is cheap and is not misled by coloured data.
template <class T>
void acquisition<T>::try_known_taps(const situation& now) {
    d_plain_eye = 0;
    for (const bool previous : {true, false}) {
        if (previous ? now.previous == nullptr : now.carrier_only) {
            continue;
        }
        previous ? d_fit.start_from(*now.previous) : d_fit.start_from_centre();
        if (looks_like_symbols(d_fit.open_eye(0), 2)) {
            if (!previous) {
                d_fit.refine(0);
                d_plain_eye = d_fit.eye();
            }
            try_decisions(now, d_symbols.noise_eye);
        }
        if (!is_complex<T> && !now.carrier_only && d_best.eye < 0.9F) {
            previous ? d_fit.start_from(*now.previous) : d_fit.start_from_centre();
            d_fit.open_eye(0);
            d_fit.span_extremes();
            try_decisions(now, d_symbols.impostor_eye);
        }
    }
}

/// Goes on from unit-power outputs for as long as their eye keeps its promise.
template <class T>
void acquisition<T>::try_decisions(const situation& now, float least_eye) {
    d_fit.find_carrier();
    if (d_fit.eye() < least_eye) {
        return;
    }
    d_fit.refine(3);
    if (d_fit.eye() < d_symbols.impostor_eye + (d_fit.count() > quick_window ? 0 : margin() / 3)) {
        return;
    }
    d_fit.refine(6);
    consider();
    if (!now.carrier_only && d_fit.carries_data()) {
        refine_taps();
        consider();
    }
}

template <class T>
void acquisition<T>::try_blind() {
    for (int start = 0; start < 2 && !(d_best.certain && d_best.eye > 0.6F); ++start) {
        // A second tap leads to another minimum; each attempt puts it somewhere new.
        const int n = start == 0 ? 0 : int(d_blind_attempts++ % 128);
        const int turns = n / 2;
        const auto angle = float(M_PI + turns * (is_complex<T> ? 2.4 : M_PI));
        d_fit.start_from_centre((n % 2 == 0 ? -1 : 1) * d_layout.sps,
                                as_sample<T>(std::polar(0.6F * float(start), angle)));
        d_fit.free_taps(std::max(d_fit.count() / 64 + 5, 5 * d_layout.sps) | 1);
        if (looks_like_symbols(d_fit.open_eye(14), 4)) {
            d_fit.find_carrier();
            refine_taps();
            consider();
        }
    }
}

/// The longest window whose turn has come, or 0.
template <class T>
int acquisition<T>::next_window(symbol_index available, bool locked) {
    if (locked) {
        if (d_blocks - d_last_tried.back() < d_review_gap) {
            return 0;
        }
        d_last_tried.back() = d_blocks;
        d_review_gap = std::min<std::int64_t>(2 * d_review_gap, 4096);
        return int(std::min<symbol_index>(available, 2560));
    }
    for (int n = rungs - 1; n >= 0; --n) {
        const bool has_room = available >= (n > 0 ? ladder[n - 1].symbols + block_symbols : 240);
        if ((n == rungs - 1 || long_enough(ladder[n].symbols)) && has_room &&
            d_blocks - d_last_tried[n] >= ladder[n].every_blocks) {
            d_last_tried[n] = d_blocks;
            return int(
                std::min<symbol_index>({available, ladder[n].symbols, longest_window(d_symbols)}));
        }
    }
    return 0;
}

/// Tries one short window. False if it is a tone or a preamble, which no window should include.
template <class T>
bool acquisition<T>::try_quickly(const history<T>& input, symbol_index end, int window,
                                 const situation& now) {
    if (!d_fit.load(input, end - window, window)) {
        return true;
    }
    d_fit.start_from_centre();
    const float kurtosis = d_fit.open_eye(0);
    if (looks_like_symbols(kurtosis, 1.5F) && d_fit.ends_periodic()) {
        return false;
    }
    if (end - d_onset < window) {
        return true;
    }
    try_known_taps(now);
    if (d_quick_purse.fullness() > 0.25F && !now.carrier_only && long_enough(window) &&
        looks_like_symbols(kurtosis, 2.2F)) {
        try_blind();
    }
    return true;
}

/// Too short a window leaves more interference than dense points can bear.
template <class T>
bool acquisition<T>::long_enough(int window) const {
    return float(window) * power(d_symbols.points.spacing()) > 50;
}

template <class T>
void acquisition<T>::try_at_length(const history<T>& input, symbol_index end,
                                   const situation& now) {
    const float saved = d_long_purse.fullness();
    const int window = saved > 0 && !now.carrier_only ? next_window(end - d_onset, now.locked) : 0;
    if (window == 0 || !d_fit.load(input, end - window, window)) {
        return;
    }
    // Savings are kept for input that promises something, or has just changed.
    d_fit.start_from_centre();
    const bool fresh = d_onset + window > end - 2 * block_symbols && window < 1000;
    if (looks_like_symbols(d_fit.open_eye(0), saved > 0.5F ? 1.3F : 2.5F) || fresh ||
        (saved > 0.75F && window > 1000)) {
        try_known_taps(now);
        try_blind();
    }
}

template <class T>
const finding<T>* acquisition<T>::search(const history<T>& input, const situation& now) {
    ++d_blocks;
    d_long_purse.earn(earned_per_symbol * block_symbols);
    d_quick_purse.earn(earned_per_symbol * block_symbols);
    if (now.onset > d_onset) {
        d_onset = now.onset;
        d_long_purse.top_up(new_signal_grant);
        d_quick_purse.top_up(new_signal_grant / 2);
    }
    const symbol_index end = input.head() - d_layout.lead();
    if (end - d_onset < shortest_window && !d_periodic) {
        return nullptr;
    }
    d_best.eye = 0;
    d_best.certain = false;

    // Even with nothing saved, often enough to catch a burst before it leaves the queue.
    const std::int64_t before = d_fit.effort();
    const bool saving = d_quick_purse.fullness() < 0;
    if (!now.locked && (!saving || d_periodic || d_blocks % 3 == 0)) {
        const bool room = end - d_onset >= quick_window;
        d_periodic = !try_quickly(input, end, room ? quick_window : shortest_window, now);
        if (room && !saving && !d_periodic && d_best.eye == 0) {
            try_quickly(input, end, shortest_window, now);
        }
    }
    const std::int64_t between = d_fit.effort();
    d_quick_purse.spend(between - before);
    if (d_periodic) {
        d_onset = end + block_symbols; // it may go on until the next look
        return nullptr;
    }
    if (const finding<T>* found = conclude(now)) {
        return found;
    }
    d_best.eye = 0;
    d_best.certain = false;
    try_at_length(input, end, now);
    d_long_purse.spend(d_fit.effort() - between);
    return conclude(now);
}

template <class T>
const finding<T>* acquisition<T>::conclude(const situation& now) {
    // Among many windows, one will look better than the model in use by luck.
    if (d_best.eye == 0 || d_best.eye < now.eye_to_beat + std::max(0.06F, 0.9F * d_best_margin)) {
        return nullptr;
    }
    d_fit.resume(d_best.fitted);
    d_fit.free_taps(d_best_taps);
    bool same_taps = false;
    if (now.previous != nullptr) {
        const auto overlap = [this](const model<T>& a, const model<T>& b) {
            return std::abs(d_ops.dot(a.taps.view(), b.taps.view(), d_layout.size()));
        };
        same_taps =
            power(overlap(*now.previous, d_best.fitted)) >
            0.8F * overlap(*now.previous, *now.previous) * overlap(d_best.fitted, d_best.fitted);
    }
    if (same_taps && (now.continuing || now.carrier_only)) {
        d_fit.keep_rotation_of(*now.previous);
    } else {
        d_fit.centre_main_path();
        d_fit.keep_input_rotation();
    }
    d_best.fitted = d_fit.result();
    return &d_best;
}

template class acquisition<float>;
template class acquisition<cfloat>;

} // namespace gr::correntropy::dsp
