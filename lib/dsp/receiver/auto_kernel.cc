// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/auto_kernel.h"

#include "dsp/acquire/sequence_fit.h"
#include "dsp/core/checks.h"

namespace gr::correntropy::dsp {

template <class T>
receiver_settings<T> auto_kernel<T>::checked_settings(const std::vector<cfloat>& points,
                                                      int num_taps, int sps, bool remove_impulses,
                                                      const std::vector<T>& training,
                                                      bool adapt_after_training) {
    const tap_layout layout(check_range("num_taps", num_taps, 1, max_taps),
                            check_range("sps", sps, 1, max_sps));
    receiver_settings<T> settings{{constellation<T>(points), layout},
                                  check_usable("training", training),
                                  adapt_after_training,
                                  remove_impulses};
    for (T& symbol : settings.training) {
        symbol = (symbol - settings.link.symbols.centre) / settings.link.symbols.scale;
    }
    return settings;
}

template <class T>
auto_kernel<T>::auto_kernel(receiver_settings<T> settings)
    : d_settings(std::move(settings)), d_demapper(d_settings.link.symbols),
      d_reliability(delay() + 1), d_variance(delay() + 1), d_origins(delay() + 1) {
    reset();
}

template <class T>
void auto_kernel<T>::reset() {
    d_receiver = std::make_unique<receiver<T>>(d_settings);
    d_announced_end = -delay();
    d_unfinished.clear();
    d_erased = d_lock_losses = 0;
    d_locked = false;
    d_first_lock.reset();
}

template <class T>
std::size_t auto_kernel<T>::process(const T* in, std::size_t count, destination to) {
    const std::size_t first = to.next;
    const std::size_t sps = d_settings.link.layout.sps;
    const T* const end = in + count;
    if (!d_unfinished.empty()) {
        const std::size_t part = std::min(sps - d_unfinished.size(), count);
        d_unfinished.insert(d_unfinished.end(), in, in + part);
        in += part;
        if (d_unfinished.size() == sps) {
            take_symbols(d_unfinished.data(), 1, to);
            d_unfinished.clear();
        }
    }
    const std::size_t symbols = (end - in) / sps;
    take_symbols(in, symbols, to);
    d_unfinished.insert(d_unfinished.end(), in + symbols * sps, end);
    return to.next - first;
}

template <class T>
void auto_kernel<T>::take_symbols(const T* in, std::size_t count, destination& to) {
    for (std::size_t done = 0; done < count;) {
        const int part = int(std::min<std::size_t>(count - done, d_receiver->room()));
        const symbol_index first = d_receiver->oldest();
        const bit_model model = bits_model();
        d_erased += d_receiver->take(in + done * d_settings.link.layout.sps, part, rows_for(to),
                                     d_origins.data());
        deliver(first, part, model, to);
        to.next += part;
        done += part;
    }
}

template <class T>
output_rows<T> auto_kernel<T>::rows_for(const destination& to) {
    return {to.symbols + to.next,
            to.reliability != nullptr ? to.reliability + to.next : d_reliability.data(),
            to.variance != nullptr ? to.variance + to.next : d_variance.data()};
}

template <class T>
bit_model auto_kernel<T>::bits_model() const {
    // Impulses that are too small to notice come in proportion to those that are found.
    constexpr float unnoticed = 0.35F;
    constexpr float on_any_link = 1e-4F;
    const receiver_readings& readings = d_receiver->readings();
    return {d_settings.link.symbols.shapings[readings.prior],
            on_any_link + unnoticed * float(readings.impulse_rate * d_settings.link.layout.sps)};
}

template <class T>
void auto_kernel<T>::deliver(symbol_index first, int count, const bit_model& model,
                             const destination& to) {
    announce(first, d_origins.data(), count, to);
    if (to.bits != nullptr) {
        const output_rows<T> made = rows_for(to);
        d_demapper.run(made.values, made.variance, count, model,
                       to.bits + to.next * bits_per_symbol());
    }
}

/// Notes the changes of lock in the outputs from `first` on, unless peek() has shown them already.
template <class T>
void auto_kernel<T>::announce(symbol_index first, const origin* origins, int count,
                              const destination& to) {
    const auto changed = [this](origin from) { return (from == origin::locked) != d_locked; };
    const origin* const end = origins + count;
    const origin* next = origins + std::clamp<symbol_index>(d_announced_end - first, 0, count);
    const bool any = !all_are(d_locked ? origin::locked : origin::passed, next, end - next);
    while (any && (next = std::find_if(next, end, changed)) != end) {
        d_locked = !d_locked;
        d_lock_losses += int(!d_locked);
        if (d_locked && !d_first_lock) {
            d_first_lock = first + (next - origins);
        }
        if (to.changes != nullptr) {
            to.changes->push_back({to.next + (next - origins), d_locked});
        }
    }
    d_announced_end = std::max(d_announced_end, first + count);
}

template <class T>
std::size_t auto_kernel<T>::peek(const T* in, int count, destination to) {
    std::vector<T> last = d_unfinished;
    last.insert(last.end(), in, in + count);
    const int items =
        d_receiver->peek(last.data(), int(last.size()), rows_for(to), d_origins.data());
    deliver(d_receiver->oldest(), items, bits_model(), to);
    return items;
}

template <class T>
void auto_kernel<T>::end_stream() {
    auto next = std::make_unique<receiver<T>>(d_settings);
    next->inherit(*d_receiver);
    d_receiver = std::move(next);
    d_erased +=
        std::count_if(d_unfinished.begin(), d_unfinished.end(), [](T x) { return !usable(x); });
    d_unfinished.clear();
    d_announced_end = -delay();
}

template <class T>
void auto_kernel<T>::start_training(std::int64_t sample) {
    d_receiver->expect_training(sample + std::int64_t(d_unfinished.size()));
}

template <class T>
std::vector<T> auto_kernel<T>::taps() const {
    const tap_layout& layout = d_settings.link.layout;
    const link_model<T>& fitted = d_receiver->best_model();
    const double gain = double(fitted.scale) * d_settings.link.symbols.scale;
    std::vector<T> taps(layout.num_taps);
    for (int i = 0; i < layout.num_taps; ++i) {
        taps[i] = T(wide<T>(fitted.taps[layout.slot(layout.latest - i)]) * gain);
    }
    return taps;
}

template <class T>
std::vector<T> auto_kernel<T>::channel() const {
    const std::optional<channel_model<T>>& found = d_receiver->channel();
    std::vector<T> taps;
    for (int delay = -channel_model<T>::reach; found && delay <= found->reach; ++delay) {
        for (int row = 0; row < found->rows; ++row) {
            taps.push_back(found->at(row, delay) / d_settings.link.symbols.scale);
        }
    }
    return taps;
}

template <class T>
link_model<T> auto_kernel<T>::model_with(const std::vector<T>& taps) const {
    const tap_layout& layout = d_settings.link.layout;
    check_taps("taps", taps, layout.num_taps);
    double energy = 0;
    for (const T tap : taps) {
        energy += power(wide<T>(tap));
    }
    // Taps of unit energy leave the scaled input near unit power.
    link_model<T> given(layout);
    given.scale = float(std::clamp(std::sqrt(energy) / d_settings.link.symbols.scale, 1e-15, 1e15));
    const double gain = double(given.scale) * d_settings.link.symbols.scale;
    for (int i = 0; i < layout.num_taps; ++i) {
        given.taps.set(layout.slot(layout.latest - i), T(wide<T>(taps[i]) / gain));
    }
    return given;
}

template <class T>
void auto_kernel<T>::expect(const known_signal& known) {
    const alphabet<T>& symbols = d_settings.link.symbols;
    link_model<T> given = model_with(known.taps);
    given.bias = (known.bias - symbols.centre) / symbols.scale;
    given.carrier.epoch = known.first;
    given.prior = known.readings.prior;
    given.noise =
        symbols.shapings[given.prior].power * float(std::pow(10, -known.readings.mer / 10));
    given.fitted_symbols = int(known.end - known.first);
    if (known.channel) {
        const T gain = response_through(d_settings.link.layout, given, *known.channel, 0);
        const T turn = conjugate(gain) / std::sqrt(power(gain) + 1e-30F);
        // The rows get unit power, whatever the taps' gain.
        const buffer<T>& response = known.channel->response;
        const float energy = d_settings.link.ops.energy(response.all(), response.size());
        given.scale =
            1 / std::sqrt(energy / float(known.channel->rows) + known.channel->noise_power());
        given.slide = 0;
        if (!plan_sequences(d_settings.link, known.channel->seen_as(0, turn, given.scale), given)) {
            return;
        }
    }
    d_receiver->expect(
        {given, float(known.readings.evidence), 0, known.first, known.end, false, true});
}

template <class T>
bool auto_kernel<T>::preview(const T* in, int symbols) {
    std::optional<hypothesis<T>> found = fit_sequences(d_settings.link, in, symbols);
    if (found) {
        d_receiver->expect(*found);
    }
    return found.has_value();
}

template <class T>
void auto_kernel<T>::set_taps(const std::vector<T>& taps, int fitted_symbols) {
    const tap_layout& layout = d_settings.link.layout;
    link_model<T> given = model_with(taps);
    given.fitted_symbols = fitted_symbols;
    given.dc = d_receiver->best_model().dc;
    // The strongest tap is taken to read the main path, unless the present one is nearly as strong.
    float strongest = 0;
    for (int offset = layout.earliest; offset <= layout.latest; ++offset) {
        const int slide = layout.past - layout.column(offset);
        const float strength = power(given.taps[layout.slot(offset)]) *
                               (slide == d_receiver->best_model().slide ? 2.0F : 1.0F);
        if (strength > strongest) {
            strongest = strength;
            given.slide = std::clamp(slide, -layout.slack, layout.slack);
        }
    }
    d_receiver->impose(given);
}

template class auto_kernel<float>;
template class auto_kernel<cfloat>;

} // namespace gr::correntropy::dsp
