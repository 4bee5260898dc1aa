// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/acquire/acquisition.h"

#include "dsp/acquire/sequence_fit.h"
#include "dsp/model/symbol_block.h"

namespace gr::correntropy::dsp {
namespace {

constexpr work earned_per_block = 24 * block_symbols;
// A frugal receiver earns enough for a short window every third block of noise, and little more.
constexpr work frugal_short_earnings = 10 * block_symbols;
constexpr work frugal_long_earnings = 3 * block_symbols;
constexpr float frugal_debt = 0.5F; // of the short budget, beyond which it waits
constexpr int frugal_credit = 8;    // so that it pays for a long window in full
constexpr work most_saved = 600'000;
constexpr work new_signal_grant = 80'000; // to spend at least, once the input changes

// Short windows catch the start of a burst within the latency; long ones open dense or noisy eyes.
constexpr int shortest_window = 128;
constexpr int short_window = 192;
struct long_window {
    int symbols;
    int every_blocks;
};
constexpr long_window schedule[] = {{256, 2},  {384, 3},   {768, 5},
                                    {1280, 7}, {2560, 12}, {8192, 24}};
constexpr int shortest_long_window = 240;
constexpr int review_window = 2560;
constexpr std::int64_t longest_review_gap = 4096; // blocks

// Sequences are tried once a signal is this long, and then each time that it has grown by a third,
// within these steps.
constexpr int sequence_step = 1024;
constexpr int longest_sequence_step = 16384;
constexpr float worse_noise = 1.4F;
constexpr work sequence_grant = 4'000'000;
constexpr work sequences_earn = 12; // a symbol

} // namespace

template <class T>
acquisition<T>::acquisition(const link_setup<T>& setup, fit_tools<T>& tools)
    : d_setup(setup), d_tools(tools),
      d_long_budget(most_saved, setup.frugal_after ? frugal_credit : 1),
      d_short_budget(most_saved / 8), d_sequence_budget(2 * sequence_grant) {}

template <class T>
void acquisition<T>::restart() {
    d_last_tried.fill(d_blocks);
    d_periodic = false;
    d_review_gap = first_review_gap;
}

template <class T>
void acquisition<T>::note_onset(symbol_index onset) {
    if (onset > d_onset) {
        d_onset = onset;
        d_least_window = 0;
        d_long_budget.top_up(new_signal_grant);
        d_short_budget.top_up(new_signal_grant / 2);
    }
}

template <class T>
std::optional<hypothesis<T>> acquisition<T>::search(const sample_store<T>& input,
                                                    const search_context<T>& context) {
    ++d_blocks;
    const bool frugal =
        !context.locked && d_setup.frugal_after && input.head() > *d_setup.frugal_after;
    d_long_budget.earn(frugal ? frugal_long_earnings : earned_per_block);
    d_short_budget.earn(frugal ? frugal_short_earnings : earned_per_block);
    note_onset(context.onset);
    const symbol_index end = input.head() - d_setup.layout.lead();
    if (end - d_onset < shortest_window && !d_periodic) {
        return std::nullopt;
    }
    // Even with nothing saved, often enough to catch a burst before it leaves the queue.
    const float saved = d_short_budget.fullness();
    const bool due = d_blocks % 3 == 0 && (!frugal || saved > -frugal_debt);
    if (!context.locked && (saved >= 0 || d_periodic || due)) {
        if (auto found = search_short(input, end, context)) {
            return found;
        }
    }
    if (d_periodic) {
        note_onset(end);
        return std::nullopt;
    }
    return search_long(input, end, context);
}

template <class T>
std::optional<hypothesis<T>> acquisition<T>::search_sequences(const sample_store<T>& input,
                                                              const search_context<T>& context) {
    const symbol_index end = input.head() - d_setup.layout.lead();
    if (context.onset > d_sequence_onset) {
        d_sequence_onset = context.onset;
        d_sequence_budget.top_up(sequence_grant / 4);
    }
    const symbol_index available = end - d_sequence_onset;
    const symbol_index waited = end - d_sequences_tried;
    // A lock that they could not better is left alone for long, unless it gets worse.
    const float noise = context.locked ? context.previous->noise : 0;
    const int longest_step = !context.locked ? longest_sequence_step
                             : noise > worse_noise * d_sequence_noise
                                 ? sequence_step
                                 : longest_review_gap * block_symbols;
    if (available < sequence_step ||
        waited < std::clamp<symbol_index>(available / 4, sequence_step, longest_step)) {
        return std::nullopt;
    }
    d_sequences_tried = end;
    d_sequence_noise = noise;
    d_sequence_budget.earn(sequences_earn * waited);
    if (d_sequence_budget.fullness() <= 0 || (d_periodic && !context.locked)) {
        return std::nullopt;
    }
    const work before = d_tools.spent;
    const auto count = int(std::min<symbol_index>(available, longest_sequence_window));
    auto found = fit_sequences(input, end - count, count, context, d_sequence_attempts, d_tools);
    d_sequence_budget.spend(d_tools.spent - before);
    return found;
}

/// Also notes whether the input is a tone or a preamble, which no window should include.
template <class T>
std::optional<hypothesis<T>> acquisition<T>::search_short(const sample_store<T>& input,
                                                          symbol_index end,
                                                          const search_context<T>& context) {
    const float saved = d_short_budget.fullness();
    const work before = d_tools.spent;
    for (int count = end - d_onset >= short_window ? short_window : shortest_window;;
         count = shortest_window) {
        const bool first_look = d_tools.spent == before;
        const std::optional<window<T>> stretch = d_tools.take(input, end - count, count);
        bool periodic = false;
        if (stretch) {
            std::optional<window<T>> whole;
            window_search<T> fits(*stretch, context, d_tools);
            const equalized<T>& plain = fits.plain();
            periodic = fits.ends_periodic(plain);
            if (!periodic && end - d_onset >= count) {
                try_simple_starts(input, *stretch, context, fits, whole);
                if (saved > 0.25F && !context.carrier_only && long_enough(count) &&
                    (end - d_onset < 2 * short_window || fits.looks_like_symbols(plain, 1.7F))) {
                    fits.try_blind(d_blind_attempts);
                }
            }
            if (fits.has_candidate()) {
                d_periodic = false;
                d_short_budget.spend(d_tools.spent - before);
                return fits.result();
            }
        }
        d_periodic = first_look && periodic;
        if (count == shortest_window || saved < 0 || d_periodic) {
            d_short_budget.spend(d_tools.spent - before);
            return std::nullopt;
        }
    }
}

template <class T>
std::optional<hypothesis<T>> acquisition<T>::search_long(const sample_store<T>& input,
                                                         symbol_index end,
                                                         const search_context<T>& context) {
    const float saved = d_long_budget.fullness();
    const int count =
        saved > 0 && !context.carrier_only ? next_window(end - d_onset, context.locked) : 0;
    if (count == 0) {
        return std::nullopt;
    }
    const work before = d_tools.spent;
    const std::optional<window<T>> stretch = d_tools.take(input, end - count, count);
    if (!stretch) {
        d_long_budget.spend(d_tools.spent - before);
        return std::nullopt;
    }
    // Savings are kept for input that promises something, or has just changed.
    std::optional<window<T>> whole;
    window_search<T> fits(*stretch, context, d_tools);
    const bool fresh = d_onset + count > end - 2 * block_symbols && count < 1000;
    if (fits.looks_like_symbols(fits.plain(), saved > 0.5F ? 1.3F : 2.5F) || fresh ||
        (saved > 0.75F && count > 1000)) {
        try_simple_starts(input, *stretch, context, fits, whole);
        fits.try_blind(d_blind_attempts);
    }
    auto found = fits.result();
    d_long_budget.spend(d_tools.spent - before);
    // There are symbols, but too few to find their carrier or to better the model in use.
    d_least_window = fits.promising() && !found ? count + count / 3 : 0;
    if (d_least_window > 0 && !context.locked && count < longest_window &&
        end - d_onset < 2 * count) {
        d_long_budget.top_up(new_signal_grant);
    }
    return found;
}

/// The simplest explanations come first, so that taps have to earn their place.
template <class T>
void acquisition<T>::try_simple_starts(const sample_store<T>& input, const window<T>& stretch,
                                       const search_context<T>& context, window_search<T>& fits,
                                       std::optional<window<T>>& whole) {
    fits.try_known_taps();
    if (!context.carrier_only && !fits.satisfied() && d_short_budget.fullness() > 0) {
        whole = d_tools.take(input, stretch.first(), stretch.count(), levelling::extremes);
    }
    if (whole) {
        fits.try_extremes(*whole);
    }
}

/// Too short a window leaves more interference than dense points can bear.
template <class T>
bool acquisition<T>::long_enough(int symbols) const {
    return float(symbols) * power(d_setup.symbols.points.spacing()) > 50;
}

/// The longest window whose turn has come, or 0.
template <class T>
int acquisition<T>::next_window(symbol_index available, bool locked) {
    if (locked) {
        if (d_blocks - d_last_tried.back() < d_review_gap) {
            return 0;
        }
        d_last_tried.back() = d_blocks;
        d_review_gap = std::min(2 * d_review_gap, longest_review_gap);
        return int(std::min<symbol_index>(available, review_window));
    }
    for (int n = window_sizes - 1; n >= 0; --n) {
        const bool has_room =
            available >= (n > 0 ? schedule[n - 1].symbols + block_symbols : shortest_long_window);
        const auto count = int(std::min<symbol_index>(available, schedule[n].symbols));
        if ((n == window_sizes - 1 || long_enough(schedule[n].symbols)) && has_room &&
            count >= std::min(d_least_window, longest_window) &&
            d_blocks - d_last_tried[n] >= schedule[n].every_blocks) {
            d_last_tried[n] = d_blocks;
            return count;
        }
    }
    return 0;
}

template class acquisition<float>;
template class acquisition<cfloat>;

} // namespace gr::correntropy::dsp
