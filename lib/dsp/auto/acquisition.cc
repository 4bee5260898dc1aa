// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/auto/acquisition.h"

namespace gr::correntropy::dsp {
namespace {

// Effort, in symbols gone over: what each input symbol earns, and the most that can be saved.
constexpr std::int64_t earned_per_symbol = 16;
constexpr std::int64_t most_saved = 600'000;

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
acquisition<T>::acquisition(const array_ops<T>& ops, const alphabet<T>& symbols,
                            const tap_layout& layout)
    : d_ops(ops), d_symbols(symbols), d_layout(layout),
      d_longest(symbols.points.spacing() < 0.25F ? 8192 : 4096),
      d_fit(ops, symbols, layout, d_longest), d_best{model<T>(layout)}, d_allowance(most_saved) {}

template <class T>
void acquisition<T>::restart() {
    d_last_tried.fill(d_blocks);
    d_review_gap = 8;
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
void acquisition<T>::consider(bool blind) {
    const float eye = d_fit.eye();
    const bool certain =
        eye > d_symbols.noise_eye + margin() && eye > d_symbols.impostor_eye + 0.02F + margin() / 2;
    // An uncertain model is still worth following if it clearly beats no equalizer.
    const bool useful = blind && d_fit.count() >= 1024 &&
                        eye > d_symbols.noise_eye + margin() / 2 &&
                        eye > d_plain_eye + margin() / 2;
    // Fitting p taps to n symbols hides p / n of the error, and adds as much on other symbols.
    const float overfit = 2 * float(d_fit.moving_taps()) / float(d_fit.count());
    const float fair_eye = eye - overfit * (1 - eye);
    if ((certain || useful) &&
        std::pair(certain, fair_eye) > std::pair(d_best.certain, d_best.eye) &&
        d_fit.carries_data()) {
        d_best.fitted = d_fit.result();
        d_best.eye = fair_eye;
        d_best.certain = certain;
    }
}

template <class T>
void acquisition<T>::refine_taps() {
    d_fit.free_taps(std::max(d_fit.count() / 16, 5 * d_layout.sps) | 1);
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
        if (!looks_like_symbols(d_fit.open_eye(0), 2)) {
            continue;
        }
        if (!previous) {
            d_fit.refine(0);
            d_plain_eye = d_fit.eye();
        }
        d_fit.find_carrier();
        if (d_fit.eye() < d_symbols.noise_eye) {
            continue;
        }
        d_fit.refine(3);
        const bool long_window = d_fit.count() > quick_window;
        if (d_fit.eye() > d_symbols.impostor_eye + (long_window ? 0 : margin() / 3)) {
            d_fit.refine(6);
            consider(long_window);
            if (!now.carrier_only && d_fit.carries_data()) {
                refine_taps();
                consider(long_window);
            }
        }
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
            consider(true);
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
        // Too short a window leaves more interference than dense points can bear.
        const bool long_enough =
            n == rungs - 1 || float(ladder[n].symbols) * power(d_symbols.points.spacing()) > 50;
        const bool has_room = available >= (n > 0 ? ladder[n - 1].symbols + block_symbols : 240);
        if (long_enough && has_room && d_blocks - d_last_tried[n] >= ladder[n].every_blocks) {
            d_last_tried[n] = d_blocks;
            return int(std::min<symbol_index>({available, ladder[n].symbols, d_longest}));
        }
    }
    return 0;
}

template <class T>
const finding<T>* acquisition<T>::search(const history<T>& input, const situation& now) {
    ++d_blocks;
    d_allowance =
        std::min(d_allowance + earned_per_symbol * block_symbols, d_fit.effort() + most_saved);
    const symbol_index end = input.head() - d_layout.lead();
    const symbol_index available = end - now.onset;
    if (available < shortest_window) {
        return nullptr;
    }
    d_best.eye = 0;
    d_best.certain = false;

    const std::int64_t saved = d_allowance - d_fit.effort();
    const int window = saved > 0 && !now.carrier_only ? next_window(available, now.locked) : 0;
    if (window > 0 && d_fit.load(input, end - window, window)) {
        // Savings are kept for input that promises something.
        d_fit.start_from_centre();
        const bool promising = looks_like_symbols(d_fit.open_eye(0), 2.5F);
        if (promising || (saved > most_saved * 3 / 4 && window > 1000)) {
            try_known_taps(now);
            try_blind();
        }
    }
    const int quick = int(std::min<symbol_index>(available, quick_window));
    if (d_best.eye == 0 && !now.locked && (d_blocks % 2 == 0 || saved > most_saved * 7 / 8) &&
        d_fit.load(input, end - quick, quick)) {
        try_known_taps(now);
    }
    return conclude(now);
}

template <class T>
const finding<T>* acquisition<T>::conclude(const situation& now) {
    const bool promotes = d_best.certain && !now.locked;
    const float lead = now.locked ? 0.08F : 0.03F;
    if (d_best.eye == 0 || (!promotes && d_best.eye < now.eye_to_beat + lead)) {
        return nullptr;
    }
    d_fit.resume(d_best.fitted);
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

template <class T>
const finding<T>* acquisition<T>::train(const history<T>& input, symbol_index first, const T* known,
                                        int count, const model<T>* previous) {
    if (!d_fit.load(input, first, count)) {
        return nullptr;
    }
    // More taps always fit the preamble better, so charge for them.
    float least = 0.5F;
    d_best.eye = 0;
    for (const int share : {0, 8, 3}) {
        share == 0 && previous != nullptr ? d_fit.start_from(*previous) : d_fit.start_from_centre();
        d_fit.free_taps(share == 0 ? 0 : (count * d_layout.sps / (share + d_layout.sps - 1)) | 1);
        d_fit.train(known, share == 0 ? 6 : 20);
        const float used = float(d_fit.moving_taps() + 2) / float(count);
        const float expected = d_fit.result().noise * (1 + used) / std::max(1 - used, 0.05F);
        if (expected < least) {
            least = expected;
            d_best.fitted = d_fit.result();
            d_best.fitted.noise = expected;
            d_best.eye = std::max(d_fit.eye() - 2 * used * (1 - d_fit.eye()), d_symbols.noise_eye);
        }
    }
    d_best.certain = d_best.eye > d_symbols.impostor_eye + 0.05F;
    return d_best.eye > 0 ? &d_best : nullptr;
}

template class acquisition<float>;
template class acquisition<cfloat>;

} // namespace gr::correntropy::dsp
